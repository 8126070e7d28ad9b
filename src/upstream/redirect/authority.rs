//! A certificate authority for one run. Its key is only ever in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use url::Url;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    by_host: Mutex<HashMap<String, Option<Arc<ServerConfig>>>>,
}

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        let mut params = params(Vec::new(), "mcpvouch stand-in authority")?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Self { issuer: CertifiedIssuer::self_signed(params, KeyPair::generate()?)?, by_host: Mutex::default() })
    }

    pub fn certificate(&self) -> &CertificateDer<'static> {
        self.issuer.der()
    }

    /// `None` if no certificate can name the host.
    pub fn server_config(&self, url: &Url) -> Option<Arc<ServerConfig>> {
        let host = url.host_str()?.trim_matches(['[', ']']);
        let mut by_host = self.by_host.lock().unwrap_or_else(PoisonError::into_inner);
        by_host.entry(host.to_owned()).or_insert_with(|| self.issue(host).ok().map(Arc::new)).clone()
    }

    fn issue(&self, host: &str) -> Result<ServerConfig, Box<dyn std::error::Error>> {
        let (mut params, key) = (params(vec![host.to_owned()], "mcpvouch stand-in")?, KeyPair::generate()?);
        // Python 3.13 verifies strictly, and wants this.
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let chain = vec![params.signed_by(&key, &self.issuer)?.der().clone()];
        Ok(ServerConfig::builder_with_provider(super::roots::provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?)
    }
}

/// Some verifiers refuse a certificate that lasts for years.
fn params(hosts: Vec<String>, name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = ((SystemTime::now() - DAY).into(), (SystemTime::now() + 7 * DAY).into());
    Ok(params)
}
