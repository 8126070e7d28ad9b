//! Mends a reply from an OpenAPI file, or one made with no file, by what the server's error says of it.
//!
//! `wording` reads the error, `propose.rs` finds the changes that may answer it, and the executor tries those.

mod complaint;
mod draft;
mod learned;
mod propose;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use jsonschema::JsonType;
use serde_json::json;

use crate::base::json;
use crate::generate::{control, names};
use crate::model::{HttpExchange, Tool};
use complaint::{Found, Wanted};
use draft::Draft;

pub use draft::{Drafts, Fix};
pub use learned::{Caller, Learned, Mended};
pub use propose::Proposal;

/// The keys under which APIs most often send their data.
const ENVELOPES: &str = "data results result items value response records content user metadata name";
const MAX_GUESSED_KEYS: usize = 48;
const MAX_REFUSAL: usize = 600;

/// An error, and the replies that it may be about.
pub struct Refusal<'a> {
    pub error: &'a str,
    /// It is the SDK's check of the tool's own output.
    pub is_of_output: bool,
    /// In the order in which the requests came.
    pub http: &'a [HttpExchange],
    pub tool: &'a Tool,
}

impl Refusal<'_> {
    /// The latest first.
    fn drafts(&self) -> Vec<Draft> {
        let mut drafts: Vec<Draft> = Vec::new();
        for exchange in self.http.iter().rev() {
            let is_new = |key: &str| drafts.iter().all(|known| known.mending.key != key);
            if exchange.mending.as_ref().is_some_and(|mending| is_new(&mending.key)) {
                drafts.extend(Draft::of(exchange));
            }
        }
        // Where the API's own file has given the values, that refusal is the tool's fault.
        drafts.retain(|draft| !(draft.mending.is_from_file && self.is_of_output));
        drafts
    }

    /// The fixes that the error asks for, the likeliest first. A reply from a file follows only a validator.
    pub fn proposals(&self) -> Vec<Proposal> {
        let (mut drafts, complaints) = (self.drafts(), wording::of_validator(self.error));
        let mut proposals = propose::answering(&complaints, &drafts);
        drafts.retain(|draft| !draft.mending.is_from_file);
        if complaints.is_empty() {
            for complaint in wording::of_runtime(self.error) {
                if complaint.found == Found::UnnamedKey {
                    proposals.push(propose::guessing_key(&complaint.wanted, &self.likely_keys(), &drafts));
                    // If no item can be made that the tool accepts, it may still give a result with none.
                    if complaint.wanted == Wanted::Kind(JsonType::Array) {
                        proposals.push(propose::guessing_key(
                            &Wanted::OneOf(vec![json!([])]),
                            &self.likely_keys(),
                            &drafts,
                        ));
                    }
                } else {
                    proposals.extend(propose::answering(&[complaint], &drafts));
                }
            }
        }
        proposals.retain(|proposal| !proposal.fixes.is_empty());
        proposals.dedup_by(|later, earlier| later.fixes == earlier.fixes);
        proposals
    }

    /// Whether a validator still refuses something other than the tool's output.
    pub fn is_complaint(&self) -> bool {
        !self.is_of_output && !wording::of_validator(self.error).is_empty()
    }

    /// What to try on the last reply when the error gives no hint, if that was made with no file.
    pub fn guesses(&self) -> Vec<Proposal> {
        let last = self.drafts().into_iter().find(|draft| !draft.mending.is_from_file);
        last.iter().flat_map(propose::blind).filter(|proposal| !proposal.fixes.is_empty()).collect()
    }

    /// Equal for two calls that have got equally far. A validator's text may quote the reply.
    pub fn stage(&self) -> String {
        let keys: BTreeSet<&str> = self
            .http
            .iter()
            .map(|exchange| exchange.mending.as_ref().map_or(&*exchange.request, |mending| &mending.key))
            .collect();
        match &wording::of_validator(self.error)[..] {
            [] => format!("{keys:?} {}", json::cut(self.error, MAX_REFUSAL)),
            complaints => format!("{keys:?} {complaints:?}"),
        }
    }

    /// `known` with these fixes.
    pub fn fixed(&self, known: &Drafts, fixes: &[Fix]) -> Drafts {
        let mut drafts = known.clone();
        for mut draft in self.drafts() {
            let key = draft.mending.key.clone();
            let own: Vec<&Fix> = fixes.iter().filter(|fix| fix.key == key).collect();
            if own.is_empty() {
                continue;
            }
            draft.mending.latest.clear();
            draft.mending.refusal.get_or_insert_with(|| json::cut(self.error, MAX_REFUSAL));
            for fix in own {
                draft.apply(fix);
            }
            drafts.0.insert(key, Arc::new(draft));
        }
        drafts
    }

    /// The usual ones, and the words of the request's path and of the tool's name and description.
    fn likely_keys(&self) -> Vec<String> {
        let path = self.http.last().map_or("", |exchange| exchange.url.path());
        let description = self.tool.description.as_deref().unwrap_or_default();
        let mut keys: IndexSet<String> = ENVELOPES.split(' ').map(str::to_owned).collect();
        keys.extend(
            path.rsplit('/').take(2).filter(|segment| segment.starts_with(char::is_alphabetic)).map(str::to_owned),
        );
        for word in names::words(&format!("{} {path} {description}", self.tool.name)) {
            let plural = word.strip_suffix('y').map_or_else(|| format!("{word}s"), |stem| format!("{stem}ies"));
            if word.len() > 2 && !names::is_among(&word, "get list the and for from with api") {
                keys.extend([word, plural]);
            }
        }
        keys.into_iter().filter(|key| control::control("", key).is_none()).take(MAX_GUESSED_KEYS).collect()
    }
}
