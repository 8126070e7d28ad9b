//! The roots that the user trusts. A server needs them beside ours, for what passes through.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine as _;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use rustls::{ClientConfig, RootCertStore};

use crate::base::{Error, Result, files};

const MAX_BUNDLE_BYTES: usize = 16 << 20;

/// Each as DER.
#[derive(Clone, Default)]
pub struct Roots(BTreeSet<Vec<u8>>);

impl Roots {
    /// Those of `--ca-bundle`.
    pub fn given(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        let roots: BTreeSet<_> = certificates(&files::read_text(path, MAX_BUNDLE_BYTES)?).collect();
        match roots.is_empty() {
            true => Err(Error::new(format!("{} holds no PEM certificate", path.display()))),
            false => Ok(Self(roots)),
        }
    }

    /// A variable that names no readable file may be one that this server never looks at.
    pub fn and_files(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let paths: HashSet<PathBuf> = paths.into_iter().collect();
        for text in paths.iter().filter_map(|path| files::read_text(path, MAX_BUNDLE_BYTES).ok()) {
            self.0.extend(certificates(&text));
        }
        self
    }

    pub fn and_system(mut self) -> Self {
        self.0.extend(rustls_native_certs::load_native_certs().certs.iter().map(|root| root.to_vec()));
        self
    }

    pub fn client_config(&self) -> std::result::Result<ClientConfig, rustls::Error> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(self.0.iter().map(|root| CertificateDer::from_slice(root)));
        let builder = ClientConfig::builder_with_provider(provider());
        Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(store).with_no_client_auth())
    }

    fn with<'a>(&'a self, ours: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        [ours].into_iter().chain(self.0.iter().map(Vec::as_slice))
    }

    pub fn pem_with(&self, ours: &[u8]) -> Vec<u8> {
        let block = |root: &[u8]| {
            let text = base64::engine::general_purpose::STANDARD.encode(root);
            let lines = Vec::from_iter(text.as_bytes().chunks(64)).join(&b'\n');
            [&b"-----BEGIN CERTIFICATE-----\n"[..], &lines, b"\n-----END CERTIFICATE-----\n"].concat()
        };
        self.with(ours).flat_map(block).collect()
    }

    /// A JKS file: Java takes no PEM. The checksum at its end is read only if there is a password.
    pub fn java_store_with(&self, ours: &[u8]) -> Vec<u8> {
        const MAGIC: u32 = 0xFEED_FEED;
        const VERSION: u32 = 2;
        const TRUSTED_CERTIFICATE: u32 = 2;
        let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
        let mut store = [MAGIC, VERSION, self.0.len() as u32 + 1].map(u32::to_be_bytes).concat();
        for (index, root) in self.with(ours).enumerate() {
            let (alias, created, length) = (text(&index.to_string()), [0; 8], (root.len() as u32).to_be_bytes());
            store.extend(
                [&TRUSTED_CERTIFICATE.to_be_bytes()[..], &alias, &created, &text("X.509"), &length, root].concat(),
            );
        }
        store.extend([0; 20]);
        store
    }
}

#[allow(deprecated, reason = "unlike aws-lc, ring builds on every release target with a C compiler alone")]
pub fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn certificates(pem: &str) -> impl Iterator<Item = Vec<u8>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().map(|root| root.to_vec())
}
