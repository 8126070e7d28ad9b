//! OAuth client credentials, through rmcp.

use rmcp::transport::auth::{AuthError, AuthorizationManager, ClientCredentialsConfig};
use tokio::sync::OnceCell;
use url::Url;

use crate::base::secrets;
use crate::model::{ClientCredentials, Failure, FailureKind};

pub struct Tokens {
    client: reqwest::Client,
    url: Url,
    config: ClientCredentialsConfig,
    manager: OnceCell<AuthorizationManager>,
}

impl Tokens {
    pub fn new(client: &reqwest::Client, url: &Url, credentials: ClientCredentials) -> Self {
        let ClientCredentials { client_id, client_secret, scopes } = credentials;
        let config =
            ClientCredentialsConfig::ClientSecret { client_id, client_secret, scopes, resource: Some(url.to_string()) };
        Self { client: client.clone(), url: url.clone(), config, manager: OnceCell::new() }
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
        let manager = self.manager.get_or_try_init(|| self.discover()).await?;
        if let Ok(token) = manager.get_access_token().await {
            return Ok(token);
        }
        let granted = serde_json::json!(manager.exchange_client_credentials(&self.config).await?);
        Ok(granted["access_token"].as_str().unwrap_or_default().to_owned())
    }

    async fn discover(&self) -> Result<AuthorizationManager, AuthError> {
        // The user named this server, and it may well be on a private network.
        let mut manager = AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?;
        manager.with_client(self.client.clone())?;
        let metadata = manager.resolve_metadata().await?.metadata;
        manager.set_metadata(metadata);
        manager.validate_client_credentials_metadata(&self.config)?;
        manager.configure_client_credentials(&self.config)?;
        Ok(manager)
    }
}
