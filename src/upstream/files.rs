//! The files that `--upstream` names, and the one place where a request gets its answer from them.

use std::path::{Path, PathBuf};

use hyper::StatusCode;
use url::Url;

use super::har::{Progress, Recording};
use super::message::{Request, Response};
use crate::base::{Error, Result, files};
use crate::model::{AnsweredBy, Served};

pub const MAX_BYTES: usize = super::har::MAX_BYTES;

#[derive(Default)]
pub struct Files {
    /// All the HAR files as one.
    pub(super) recording: Recording,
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
            if !read.recording.add(path, &text, server, record_command(path))? {
                return Err(Error::new(format!("{} is neither a HAR file nor an OpenAPI description", path.display()))
                    .help("a HAR file is JSON with a `log`; a description has `openapi` or `swagger` at its top"));
            }
        }
        Ok(read)
    }

    /// Whether its host is the stand-in's from the start, even on loopback.
    pub(super) fn name(&self, url: &Url) -> bool {
        self.recording.names(url)
    }

    pub(super) fn answer(&self, request: &Request, progress: &mut Progress) -> (Response, Served) {
        self.recording.answer(request, progress).unwrap_or_else(|| self.refuse(request, progress))
    }

    /// Clients do not retry a 400.
    fn refuse(&self, request: &Request, progress: &Progress) -> (Response, Served) {
        let nearest = self.recording.nearest(request, progress);
        let served = request.served(AnsweredBy::Nothing { nearest }, StatusCode::BAD_REQUEST);
        (Response::error(StatusCode::BAD_REQUEST, &format!("no upstream file answers {}", served.request)), served)
    }
}
