//! The files that `--upstream` names, and the one place where a request gets its answer from them.

use std::path::{Path, PathBuf};

use hyper::StatusCode;
use url::Url;

use super::edit::{self, Edited};
use super::har::{Progress, Recording, Replay};
use super::mend::{Caller, Learned, Mended};
use super::message::{Request, Response, is_loopback, without_credentials};
use super::no_file::NoFile;
use super::openapi::{OpenApiFile, OpenApiFiles, OpenApiSource, other_format};
use super::source::{Answer, Source};
use crate::base::{Error, Result, files};
use crate::config::Settings;
use crate::model::{AnsweredBy, Edit, HttpExchange, Placeholder, ReplyEdit, Variation, VariationKind};

pub const MAX_BYTES: usize = super::har::MAX_BYTES;

#[derive(Default)]
pub struct Files {
    /// All the HAR files as one.
    pub(super) recording: Recording,
    descriptions: OpenApiFiles,
    are_given: bool,
    pub learned: Learned,
}

impl Files {
    /// `server` is given where a recording may hold the requests of several.
    pub fn read(paths: &[PathBuf], server: Option<&str>, settings: &Settings) -> Result<Self> {
        let mut read = Self { are_given: !paths.is_empty(), ..Self::default() };
        for path in paths {
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
                return Err(Error::new(format!(
                    "{} is a ZIP archive, which `--upstream` does not read",
                    path.display()
                ))
                .help("unpack it into a folder, and name the HAR file in that"));
            }
            let text = files::read_text(path, MAX_BYTES)?;
            if let Some(description) = OpenApiFile::read(path, &text)? {
                read.descriptions.0.push(description);
            } else if !read.recording.add(path, &text, server, |tools| settings.record_command(path, tools))? {
                if let Some(format) = other_format(&text) {
                    let message = format!("{} seems to be {format}, which mcpvouch does not read", path.display());
                    return Err(Error::new(message).help("convert it to OpenAPI, or record the API with `--record`"));
                }
                return Err(Error::new(format!("{} is neither a HAR file nor an OpenAPI file", path.display()))
                    .help("a HAR file is JSON with a `log`; an OpenAPI file has `openapi` or `swagger` at its top"));
            }
        }
        Ok(read)
    }

    pub(super) fn of_draft(path: &Path, text: &str, server: Option<&str>) -> Result<Self> {
        let mut read = Self { are_given: true, ..Self::default() };
        read.recording.add(path, text, server, |_| String::new())?;
        Ok(read)
    }

    /// If not, every request is answered, and no reply says anything about the API.
    pub fn are_given(&self) -> bool {
        self.are_given
    }

    /// Whether its host is the stand-in's from the start, even on loopback.
    pub fn name(&self, url: &Url) -> bool {
        self.recording.names(url) || self.descriptions.name(url)
    }

    /// `earlier` are the requests that the call under way has made so far.
    pub(super) fn answer(
        &self,
        request: &Request,
        progress: &mut Progress,
        earlier: &[HttpExchange],
        changes: &[ReplyEdit],
        caller: Option<&Caller>,
    ) -> Option<Answer> {
        let (method, descriptions) = (request.method.as_str(), &self.descriptions);
        let operation = descriptions.operation(request);
        let name = operation.map_or_else(|| request.name(), |operation| operation.request().to_owned());
        // `/users/{id}` would fit `/users/me` too, which may be an operation of its own.
        let is_meant = |change: &&ReplyEdit| {
            change.request == name
                || !descriptions.list(&change.request) && edit::names(change, method, request.url.path())
        };
        let mut replay = OnAnyPort(Replay { recording: &self.recording, progress });
        let mut files: [&mut dyn Source; 2] =
            [&mut replay, &mut OpenApiSource { files: descriptions, operation, earlier }];
        let mut no_file: [&mut dyn Source; 1] = [&mut NoFile { tool: caller.map(|caller| &*caller.tool), earlier }];
        let inner = if self.are_given { files.as_mut_slice() } else { no_file.as_mut_slice() };
        let inner = &mut Mended { inner, learned: &self.learned, caller, operation, earlier };
        let mut edited = Edited { inner, changes: changes.iter().filter(is_meant).collect() };
        let Answer { response, exchange } = edited.answer(request)?;
        Some(Answer { response, exchange: HttpExchange { request: name, ..exchange } })
    }

    /// Whether an OpenAPI file among them has this request.
    pub fn has_operation(&self, exchange: &HttpExchange) -> bool {
        let (headers, body) = exchange.sent.unmasked();
        let request =
            |method| Request { method, url: exchange.url.clone(), headers: headers.clone(), body: body.clone() };
        exchange.method.parse().is_ok_and(|method| self.describes(&request(method)))
    }

    pub(super) fn describes(&self, request: &Request) -> bool {
        self.descriptions.operation(request).is_some()
    }

    /// The ways in which the reply may be changed.
    pub fn variations(&self, exchange: &HttpExchange) -> Vec<Variation> {
        let mut variations = edit::variations(exchange, self.descriptions.schema(exchange));
        // The file's other values and branches would only bring back what the server has refused.
        if exchange.is_mended() {
            variations.retain(|variation| {
                variation.kind != VariationKind::Described
                    || !matches!(&variation.change.edit, Edit::Set { value, .. } if !value.is_null())
            });
        }
        variations
    }

    /// Whether any reply may hold a value that was made from a description.
    pub fn has_descriptions(&self) -> bool {
        !self.descriptions.0.is_empty()
    }

    /// The made-up values that a call's replies held, each once.
    pub fn placeholders(&self, http: &[HttpExchange]) -> Vec<Placeholder> {
        edit::placeholders(http, |exchange| self.descriptions.schema(exchange))
    }

    /// Clients do not retry a 400.
    pub(super) fn refuse(&self, request: &Request, progress: &Progress) -> Answer {
        let nearest = self.recording.nearest(request, progress);
        let is_undescribed = self.descriptions.cover(&request.url) && self.descriptions.operation(request).is_none();
        let exchange = request.exchange(AnsweredBy::Nothing { nearest }, StatusCode::BAD_REQUEST);
        Answer {
            response: Response::error(StatusCode::BAD_REQUEST, &format!("no upstream file answers {}", request.name())),
            exchange: HttpExchange { is_undescribed, ..exchange },
        }
    }
}

/// An API on loopback may have another port than it had when it was recorded.
struct OnAnyPort<'a>(Replay<'a>);

impl Source for OnAnyPort<'_> {
    fn answer(&mut self, request: &Request) -> Option<Answer> {
        if !is_loopback(&request.url) || self.0.recording.names(&request.url) {
            return self.0.answer(request);
        }
        let mut moved = request.clone();
        self.0.recording.loopback_ports().into_iter().find_map(|port| {
            moved.url.set_port(Some(port)).ok()?;
            let Answer { response, exchange } = self.0.answer(&moved)?;
            Some(Answer { response, exchange: HttpExchange { url: without_credentials(&request.url), ..exchange } })
        })
    }
}
