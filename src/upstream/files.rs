//! The files that `--upstream` names, and the one place where a request gets its answer from them.

use std::path::{Path, PathBuf};

use hyper::StatusCode;
use url::Url;

use super::change;
use super::description::{Description, Descriptions, Operation};
use super::har::{Progress, Recording};
use super::message::{Request, Response};
use crate::base::{Error, Result, files};
use crate::model::{AnsweredBy, Change, Served, Variation};

pub const MAX_BYTES: usize = super::har::MAX_BYTES;

#[derive(Default)]
pub struct Files {
    /// All the HAR files as one.
    pub(super) recording: Recording,
    descriptions: Descriptions,
}

impl Files {
    /// `server` is given where a recording may hold the requests of several.
    pub(super) fn read(
        paths: &[PathBuf],
        server: Option<&str>,
        record_command: &dyn Fn(&Path) -> String,
    ) -> Result<Self> {
        let mut read = Self::default();
        for path in paths {
            let text = files::read_text(path, MAX_BYTES)?;
            if let Some(description) = Description::read(path, &text)? {
                read.descriptions.0.push(description);
            } else if !read.recording.add(path, &text, server, record_command(path))? {
                return Err(Error::new(format!("{} is neither a HAR file nor an OpenAPI description", path.display()))
                    .help("a HAR file is JSON with a `log`; a description has `openapi` or `swagger` at its top"));
            }
        }
        Ok(read)
    }

    /// Whether its host is the stand-in's from the start, even on loopback.
    pub(super) fn name(&self, url: &Url) -> bool {
        self.recording.names(url) || self.descriptions.name(url)
    }

    /// `earlier` are the requests that the call under way has made so far.
    pub(super) fn answer(
        &self,
        request: &Request,
        progress: &mut Progress,
        earlier: &[Served],
        changes: &[Change],
    ) -> (Response, Served) {
        let operation = self.descriptions.operation(request.method.as_str(), &request.url);
        let described = || match operation {
            Some(operation) => {
                operation.answer(request, earlier.iter().filter(|served| served.request == operation.request()).count())
            }
            None => self.descriptions.grant_token(request),
        };
        let Some((mut response, mut served)) = self.recording.answer(request, progress).or_else(described) else {
            return self.refuse(request, progress);
        };
        let name = operation.map_or(served.request.clone(), |operation| operation.request().to_owned());
        // `/users/{id}` would fit `/users/me` too, which may be an operation of its own.
        let is_meant = |change: &&Change| {
            change.request == name
                || !self.descriptions.list(&change.request)
                    && change::names(change, request.method.as_str(), request.url.path())
        };
        change::make(changes.iter().filter(is_meant), &mut response, &mut served);
        (response, Served { request: name, ..served })
    }

    /// The ways in which the reply may be changed.
    pub fn variations(&self, served: &Served) -> Vec<Variation> {
        change::variations(served, self.descriptions.operation(&served.method, &served.url).and_then(Operation::schema))
    }

    /// Clients do not retry a 400.
    fn refuse(&self, request: &Request, progress: &Progress) -> (Response, Served) {
        let nearest = self.recording.nearest(request, progress);
        let served = request.served(AnsweredBy::Nothing { nearest }, StatusCode::BAD_REQUEST);
        (Response::error(StatusCode::BAD_REQUEST, &format!("no upstream file answers {}", served.request)), served)
    }
}
