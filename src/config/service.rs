//! What `--connect` names.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

/// A host and port that an offline server may really reach.
#[derive(Clone, PartialEq, Eq)]
pub struct Service {
    pub host: Host,
    pub port: u16,
}

impl FromStr for Service {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write HOST:PORT, such as localhost:5432";
        let (host, port) = text.rsplit_once(':').ok_or(FORM)?;
        let port = port.parse().ok().filter(|port| *port > 0).ok_or(FORM)?;
        if host.contains('*') {
            return Err("write each host in full: there are no patterns");
        }
        Ok(Self { host: Host::parse(host).map_err(|_| FORM)?, port })
    }
}

impl Service {
    pub fn url(&self) -> Option<Url> {
        Url::parse(&format!("https://{self}/")).ok()
    }
}

impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}
