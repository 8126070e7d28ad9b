//! OAuth client credentials, through rmcp.

use std::sync::Arc;

use http_body_util::{BodyExt as _, Limited};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig, OAuthHttpClient,
    OAuthHttpClientFuture, OAuthHttpRequest,
};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::redirects::Redirecting;
use crate::base::secrets;
use crate::model::{ClientCredentials, Failure, FailureKind};

const METHODS: &str = "token_endpoint_auth_methods_supported";
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

pub struct Tokens {
    transport: Redirecting,
    url: Url,
    config: ClientCredentialsConfig,
    manager: OnceCell<AuthorizationManager>,
}

impl Tokens {
    pub fn new(transport: &Redirecting, url: &Url, credentials: ClientCredentials) -> Self {
        let ClientCredentials { client_id, client_secret, scopes } = credentials;
        let config =
            ClientCredentialsConfig::ClientSecret { client_id, client_secret, scopes, resource: Some(url.to_string()) };
        Self { transport: transport.clone(), url: url.clone(), config, manager: OnceCell::new() }
    }

    /// A token that has not expired.
    pub async fn current(&self) -> Result<String, Failure> {
        let token = self.fetch().await.map_err(|error| {
            Failure::new(FailureKind::Unauthorized, "OAuth gave no token").detail(&error.to_string())
        })?;
        secrets::add(&token);
        Ok(token)
    }

    async fn fetch(&self) -> Result<String, AuthError> {
        let manager = self.manager.get_or_try_init(|| self.sign_in()).await?;
        if let Ok(token) = manager.get_access_token().await {
            return Ok(token);
        }
        let granted = json!(manager.exchange_client_credentials(&self.config).await?);
        Ok(granted["access_token"].as_str().unwrap_or_default().to_owned())
    }

    async fn sign_in(&self) -> Result<AuthorizationManager, AuthError> {
        let metadata = self.discover().await?;
        if metadata.additional_fields.get(METHODS).is_some_and(Value::is_array) {
            return self.signed_in(metadata).await;
        }
        // RFC 8414 makes HTTP Basic the default, but some servers that name no method read only the body.
        let mut basic = metadata.clone();
        basic.additional_fields.insert(METHODS.into(), json!(["client_secret_basic"]));
        match self.signed_in(basic).await {
            Err(refusal) => self.signed_in(metadata).await.or(Err(refusal)),
            manager => manager,
        }
    }

    async fn signed_in(&self, metadata: AuthorizationMetadata) -> Result<AuthorizationManager, AuthError> {
        let mut manager = self.manager().await?;
        manager.set_metadata(metadata);
        manager.validate_client_credentials_metadata(&self.config)?;
        manager.configure_client_credentials(&self.config)?;
        manager.exchange_client_credentials(&self.config).await?;
        Ok(manager)
    }

    async fn manager(&self) -> Result<AuthorizationManager, AuthError> {
        AuthorizationManager::new_with_oauth_http_client(self.url.clone(), Arc::new(self.transport.clone())).await
    }

    async fn discover(&self) -> Result<AuthorizationMetadata, AuthError> {
        let found = self.manager().await?.resolve_metadata().await;
        if found.as_ref().is_ok_and(|found| found.source.is_discovered()) {
            return Ok(found?.metadata);
        }
        // The user named this server, and it may well be on a private network. rmcp allows that
        // only with an HTTP client of its own kind.
        let mut private = AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?;
        private.with_client(self.transport.client.clone())?;
        Ok(private.resolve_metadata().await?.metadata)
    }
}

impl OAuthHttpClient for Redirecting {
    fn execute(&self, OAuthHttpRequest { request, .. }: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let (head, body) = hyper::Response::from(self.execute(request.try_into()?).await?).into_parts();
            let body = Limited::new(body, MAX_DOCUMENT_BYTES).collect().await?.to_bytes();
            Ok(hyper::Response::from_parts(head, completed(&body).unwrap_or_else(|| body.to_vec())))
        })
    }
}

/// rmcp demands an `authorization_endpoint`, which RFC 8414 does not where no grant uses one.
fn completed(metadata: &[u8]) -> Option<Vec<u8>> {
    let mut metadata: Map<String, Value> = serde_json::from_slice(metadata).ok()?;
    let unused = metadata.get("token_endpoint")?.clone();
    let endpoint = metadata.entry("authorization_endpoint").or_insert(Value::Null);
    if endpoint.as_str().is_none_or(str::is_empty) {
        *endpoint = unused;
    }
    serde_json::to_vec(&metadata).ok()
}
