//! What makes an unchanged server send its requests to the stand-in, and trust it: variables, and a
//! temporary folder with the files that they name. In a sandbox, only the trust is needed.

mod authority;
mod roots;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::{Error, Result};
use crate::model::Launch;
use crate::sandbox::OwnFile;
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
/// Where Linux systems keep their roots. A client with a cleared environment looks there.
const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/usr/lib/ssl/cert.pem",
];
const PROXY_VARIABLES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];
const NODE_ROOTS: &str = "NODE_EXTRA_CA_CERTS";
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub struct Redirect {
    pub authority: Authority,
    pub roots: Roots,
    folder: TempDir,
    /// The server as it would be started without the stand-in.
    launch: Launch,
}

impl Redirect {
    pub fn new(launch: &Launch, ca_bundle: Option<&Path>) -> Result<Self> {
        let failed = |error: &dyn std::fmt::Display| Error::new(format!("cannot prepare the stand-in: {error}"));
        let named = |name: &str| {
            launch.variable(name).map(|path| launch.cwd.clone().unwrap_or_default().join(PathBuf::from(path)))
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
        Ok(Self { authority, roots, folder, launch: launch.clone() })
    }

    /// The value that the server would have had without the stand-in.
    pub fn users(&self, name: &str) -> Option<String> {
        self.launch.variable(name)
    }

    fn file(&self, name: &str) -> String {
        self.folder.path().join(name).to_string_lossy().into_owned()
    }

    /// What takes the place of the system's roots in a sandbox.
    pub fn system_bundles(&self) -> Vec<OwnFile> {
        let paths: BTreeSet<PathBuf> =
            SYSTEM_BUNDLES.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        let content = self.roots.pem_with(self.authority.certificate());
        paths.into_iter().map(|path| OwnFile { path, content: content.clone() }).collect()
    }

    /// Makes the server trust the stand-in, and use no proxy of the user's.
    pub fn add_trust(&self, launch: &mut Launch) {
        for name in PROXY_VARIABLES {
            launch.unset.extend([name.to_owned(), name.to_uppercase()]);
        }
        launch.env.extend(self.trust(""));
    }

    /// Makes the server send its requests to this port, and trust what answers there.
    pub fn steer(&self, launch: &mut Launch, port: u16) {
        let proxy = format!("http://127.0.0.1:{port}");
        for (name, value) in PROXY_VARIABLES.map(|name| (name, proxy.as_str())).into_iter().chain([("no_proxy", "")]) {
            launch.env.extend([name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned())));
        }
        let preload = format!("--require \"{}\"", self.file("preload.cjs").replace('\\', "\\\\").replace('"', "\\\""));
        launch.env.push(("NODE_OPTIONS".to_owned(), joined([Some(preload), self.users("NODE_OPTIONS")], " ")));
        launch.env.push(("MCPVOUCH_STAND_IN".to_owned(), port.to_string()));
        launch.env.extend(self.trust(&format!(
            "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={port} -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={port} \
             -Dhttp.nonProxyHosts= "
        )));
    }

    fn trust(&self, more_properties: &str) -> Vec<(String, String)> {
        let folder = self.folder.path().to_string_lossy().into_owned();
        // Of two values for a property the later holds. With no password, Java does not look for a checksum.
        let properties = format!(
            "{more_properties}\"-Djavax.net.ssl.trustStore={}\" -Djavax.net.ssl.trustStoreType=JKS \
             -Djavax.net.ssl.trustStorePassword=",
            self.file("trust.jks")
        );
        let others = [
            (NODE_ROOTS, self.file("node.pem")),
            ("PYTHONPATH", joined([Some(folder), self.users("PYTHONPATH")], PATH_SEPARATOR)),
            ("JAVA_TOOL_OPTIONS", joined([self.users("JAVA_TOOL_OPTIONS"), Some(properties)], " ")),
        ];
        let bundles = BUNDLE_VARIABLES.map(|name| (name, self.file("bundle.pem")));
        others.into_iter().chain(bundles).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// The `HOST:PORT` that a redirected socket was for. A preload cannot write ahead of TLS on the
    /// socket itself, so it leaves a file that is named after the two ports.
    pub fn meant_destination(&self, own_port: u16, peer_port: u16) -> Option<String> {
        let note = self.folder.path().join(format!("{own_port}-{peer_port}"));
        std::fs::read_to_string(&note).ok().inspect(|_| _ = std::fs::remove_file(&note))
    }
}

fn joined(parts: [Option<String>; 2], separator: &str) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(separator)
}
