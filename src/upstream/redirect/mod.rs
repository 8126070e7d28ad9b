//! What makes an unchanged server send its requests to the stand-in, and trust it: variables, and a
//! temporary folder with the files that they name.

mod authority;
mod roots;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::{Error, Result};
use crate::model::Launch;
use authority::Authority;
use roots::Roots;

/// Each names a file that takes the place of the system's roots.
const BUNDLE_VARIABLES: [&str; 9] = [
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "DENO_CERT",
];
const NODE_ROOTS: &str = "NODE_EXTRA_CA_CERTS";
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub struct Redirect {
    pub authority: Authority,
    pub roots: Roots,
    folder: TempDir,
    /// What the flags and the suite add to the server's environment.
    added: Vec<(String, String)>,
}

impl Redirect {
    pub fn new(launch: &Launch, ca_bundle: Option<&Path>) -> Result<Self> {
        let failed = |error: &dyn std::fmt::Display| Error::new(format!("cannot prepare the stand-in: {error}"));
        let named = |name: &str| {
            users(&launch.env, name).map(|path| launch.cwd.clone().unwrap_or_default().join(PathBuf::from(path)))
        };
        let given = Roots::given(ca_bundle)?;
        let for_node = given.clone().and_files(named(NODE_ROOTS));
        let roots = for_node.clone().and_files(BUNDLE_VARIABLES.into_iter().filter_map(named)).and_system();
        let authority = Authority::new().map_err(|error| failed(&error))?;
        let ours = authority.certificate();
        let files = [
            ("authority.pem", Roots::default().pem_with(ours)),
            ("bundle.pem", roots.pem_with(ours)),
            ("node.pem", for_node.pem_with(ours)),
            ("trust.jks", roots.java_store_with(ours)),
            ("preload.cjs", include_bytes!("preload.cjs").into()),
            ("sitecustomize.py", include_bytes!("sitecustomize.py").into()),
        ];
        let folder = tempfile::Builder::new().prefix("mcpvouch-").tempdir().map_err(|error| failed(&error))?;
        for (name, content) in files {
            std::fs::write(folder.path().join(name), content).map_err(|error| failed(&error))?;
        }
        Ok(Self { authority, roots, folder, added: launch.env.clone() })
    }

    /// The value that the server would have had without the stand-in.
    pub fn users(&self, name: &str) -> Option<String> {
        users(&self.added, name)
    }

    pub fn environment(&self, port: u16) -> Vec<(String, String)> {
        let folder = self.folder.path().to_string_lossy().into_owned();
        let file = |name: &str| self.folder.path().join(name).to_string_lossy().into_owned();
        let joined =
            |parts: [Option<String>; 2], separator: &str| Vec::from_iter(parts.into_iter().flatten()).join(separator);
        let proxy = format!("http://127.0.0.1:{port}");
        let proxies = [("http_proxy", &*proxy), ("https_proxy", &proxy), ("all_proxy", &proxy), ("no_proxy", "")]
            .into_iter()
            .flat_map(|(name, value)| [name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned())));
        let preload = format!("--require \"{}\"", file("preload.cjs").replace('\\', "\\\\").replace('"', "\\\""));
        // Of two values for a property the later holds. With no password, Java does not look for a checksum.
        let properties = format!(
            "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={port} \
             -Dhttp.nonProxyHosts= \"-Djavax.net.ssl.trustStore={}\" -Djavax.net.ssl.trustStoreType=JKS \
             -Djavax.net.ssl.trustStorePassword=",
            file("trust.jks")
        );
        let others = [
            ("MCPVOUCH_STAND_IN", port.to_string()),
            (NODE_ROOTS, file("node.pem")),
            ("NODE_OPTIONS", joined([Some(preload), self.users("NODE_OPTIONS")], " ")),
            ("PYTHONPATH", joined([Some(folder), self.users("PYTHONPATH")], PATH_SEPARATOR)),
            ("JAVA_TOOL_OPTIONS", joined([self.users("JAVA_TOOL_OPTIONS"), Some(properties)], " ")),
        ];
        let bundles = BUNDLE_VARIABLES.map(|name| (name, file("bundle.pem")));
        proxies.chain(others.into_iter().chain(bundles).map(|(name, value)| (name.to_owned(), value))).collect()
    }

    /// The `HOST:PORT` that a redirected socket was for. A preload cannot write ahead of TLS on the
    /// socket itself, so it leaves a file that is named after the two ports.
    pub fn meant_destination(&self, own_port: u16, peer_port: u16) -> Option<String> {
        let note = self.folder.path().join(format!("{own_port}-{peer_port}"));
        std::fs::read_to_string(&note).ok().inspect(|_| _ = std::fs::remove_file(&note))
    }
}

fn users(added: &[(String, String)], name: &str) -> Option<String> {
    let value = added.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
    value.or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
}
