//! An HTTP API for the fixture to wrap, and HAR files. No name here is ever looked up: the API is its own proxy.

use std::io::{BufRead as _, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};

use crate::support::*;

pub const API: &str = "https://api.test";

pub const DESCRIBED: &str = "check --upstream api.json -- FIXTURE";

/// A read-only tool whose result is what `fetch` gives. A path is one of [`API`].
pub fn wrapper(name: &str, fetch: Value) -> Value {
    let fetch =
        fetch.as_str().filter(|url| url.starts_with('/')).map_or(fetch.clone(), |path| json!(format!("{API}{path}")));
    with(sound(name), json!({"fetch": fetch}))
}

pub fn undeclared(mut tool: Value) -> Value {
    tool.as_object_mut().unwrap().remove("outputSchema");
    tool
}

pub fn taking(tool: Value, properties: Value) -> Value {
    with(tool, json!({"inputSchema": object(properties)}))
}

/// `request` is such as `GET /users`.
pub fn entry(request: &str, body: Value) -> Value {
    let (method, url) = request.split_once(' ').unwrap();
    let url = if url.starts_with('/') { format!("{API}{url}") } else { url.to_owned() };
    let content = json!({"mimeType": "application/json", "text": body.to_string()});
    json!({"request": {"method": method, "url": url}, "response": {"status": 200, "content": content}})
}

pub fn of_call(entry: Value, tool: &str, arguments: Value) -> Value {
    with(entry, json!({"_call": {"tool": tool, "arguments": arguments, "succeeded": true}}))
}

/// A path whose `GET` answers with `schema`.
pub fn getting(schema: Value) -> Value {
    json!({"get": {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}}})
}

impl Project {
    /// Writes `api.json`: an OpenAPI 3.0 description of [`API`], with `members` at its top.
    pub fn description(self, members: Value) -> Self {
        self.write("api.json", &with(json!({"openapi": "3.0.3", "servers": [{"url": API}]}), members).to_string());
        self
    }

    pub fn describing(self, path: &str, schema: Value) -> Self {
        self.description(json!({"paths": {path: getting(schema)}}))
    }

    /// Writes `api.har`.
    pub fn har(self, entries: Value) -> Self {
        self.write("api.har", &json!({"log": {"version": "1.2", "entries": entries}}).to_string());
        self
    }

    pub fn entries(&self) -> Vec<Value> {
        serde_json::from_str::<Value>(&self.read("api.har")).unwrap()["log"]["entries"].as_array().unwrap().clone()
    }

    /// The server's requests, as `METHOD URL STATUS`.
    pub fn fetches(&self) -> Vec<String> {
        self.read("fetches.log").lines().map(str::to_owned).collect()
    }

    /// Starts the API as the user's proxy, with its root in `ca.pem`. `reply` gets the request as text, and gives
    /// a body, or an object with `status`, `headers`, and `body` or `bytes`.
    pub fn api(&mut self, reply: impl Fn(&str) -> Value + Send + Sync + 'static) -> Api {
        let names = ["api.test", "auth.test", "registry.test"].map(String::from);
        let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(names).unwrap();
        self.write("ca.pem", &cert.pem());
        #[allow(deprecated, reason = "it is the provider that the product is built with")]
        let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let key = PrivatePkcs8KeyDer::from(signing_key.serialize_der()).into();
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = Arc::new(tls.with_single_cert(vec![cert.der().clone()], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        self.env.extend(["https_proxy", "http_proxy", "LOCAL_API"].map(|name| (name.to_owned(), url.clone())));
        let api = Api { requests: Arc::default(), reply: Arc::new(reply), tls };
        let serving = api.clone();
        std::thread::spawn(move || {
            for (stream, api) in listener.incoming().flatten().zip(std::iter::repeat(serving)) {
                std::thread::spawn(move || api.serve(&mut &stream, &stream));
            }
        });
        api
    }
}

#[derive(Clone)]
pub struct Api {
    requests: Arc<Mutex<Vec<String>>>,
    reply: Arc<dyn Fn(&str) -> Value + Send + Sync>,
    tls: Arc<rustls::ServerConfig>,
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

impl Api {
    /// The method and the target of each request since the last look.
    pub fn take_requests(&self) -> Vec<String> {
        let requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.iter().map(|text| text.split(" HTTP/").next().unwrap().to_owned()).collect()
    }

    fn serve(&self, stream: &mut dyn Stream, socket: &TcpStream) -> Option<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut text = String::new();
            while !text.ends_with("\r\n\r\n") {
                stream.read_line(&mut text).ok().filter(|length| *length > 0)?;
            }
            if text.starts_with("CONNECT") {
                stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
                let tls = rustls::ServerConnection::new(self.tls.clone()).unwrap();
                return self.serve(&mut rustls::StreamOwned::new(tls, socket), socket);
            }
            let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut text).ok()?;
            self.requests.lock().unwrap().push(text.clone());
            let reply = (self.reply)(&text);
            let reply = if reply["status"].is_u64() { reply } else { json!({"status": 200, "body": reply}) };
            let body: Vec<u8> = match &reply["body"] {
                Value::Null => serde_json::from_value(reply["bytes"].clone()).unwrap(),
                Value::String(text) => text.clone().into(),
                body => body.to_string().into(),
            };
            let headers = reply["headers"].as_object().into_iter().flatten();
            let headers: String =
                headers.map(|(name, value)| format!("{name}: {}\r\n", value.as_str().unwrap())).collect();
            let head = format!("HTTP/1.1 {} X\r\n{headers}content-length: {}\r\n\r\n", reply["status"], body.len());
            stream.get_mut().write_all(&[head.into_bytes(), body].concat()).ok()?;
        }
    }
}
