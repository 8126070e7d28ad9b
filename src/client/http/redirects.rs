//! Follows redirects. reqwest's own way turns a POST into a GET, which loses the message.

use reqwest::header::LOCATION;
use reqwest::{Client, Method, Request, Response, StatusCode};
use url::Url;

#[derive(Clone)]
pub struct Redirecting {
    /// It follows none itself.
    pub client: Client,
    pub most: usize,
    pub has_credentials: bool,
}

impl Redirecting {
    /// The last response, which is a redirect if that may not be followed.
    pub async fn execute(&self, mut request: Request) -> reqwest::Result<Response> {
        let origin = request.url().origin();
        for _ in 0..self.most {
            let Some(sent) = request.try_clone() else { break };
            let response = self.client.execute(sent).await?;
            let may_follow = |target: &Url| {
                (request.method() != Method::POST || !drops_the_body(response.status()))
                    && (!self.has_credentials || target.origin() == origin)
            };
            match target(&response).filter(may_follow) {
                Some(target) => *request.url_mut() = target,
                None => return Ok(response),
            }
        }
        self.client.execute(request).await
    }
}

pub fn drops_the_body(status: StatusCode) -> bool {
    matches!(status.as_u16(), 301..=303)
}

/// Where a redirect leads.
pub fn target(response: &Response) -> Option<Url> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| is_redirect)?;
    let target = response.url().join(std::str::from_utf8(location.as_bytes()).ok()?).ok()?;
    matches!(target.scheme(), "http" | "https").then_some(target)
}
