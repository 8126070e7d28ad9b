//! Decides what stands in the place of each secret of a recording.
//!
//! In a reply it is a mask of the same form, which the server can read and send back. So a request has that mask too,
//! unless the secret was the server's own. Another run may have another of those, so there it is `***`, which fits any.

use std::collections::HashSet;

use indexmap::IndexSet;
use percent_encoding::percent_decode_str;

use super::captured::Captured;
use crate::base::secrets::traffic::{Learned, Redactor, Secret, stars};
use crate::base::secrets::{Extent, Masks, SecretSet, urls};

pub struct Masker {
    redactor: Redactor,
    /// The secrets that the API gave out before the server sent them.
    issued: HashSet<String>,
    masks: Masks,
    /// The masks that were put into replies since the last look.
    in_replies: IndexSet<String>,
}

impl Masker {
    /// `all` are in the order in which the requests came. It also keeps their secrets out of the reports.
    pub fn of(all: &[Captured<'_>]) -> Self {
        let mut learned = Learned::default();
        for captured in all {
            if let Some(note) = &captured.recorded.note {
                learned.add_arguments(&note.call.arguments);
            }
            learned.add_headers(&captured.recorded.request.headers);
            learned.add_headers(&captured.headers);
            for text in [&captured.arguments(), captured.target(), &captured.sent.text, &captured.received.text] {
                learned.add_text(text);
            }
        }
        for token in tokens_in_paths(all) {
            learned.add(&token);
        }
        learned.keep_out_of_reports();
        let redactor = learned.redactor();
        let mut masker =
            Self { redactor, issued: HashSet::new(), masks: Masks::default(), in_replies: IndexSet::new() };
        masker.issued = masker.find_issued(all);
        masker
    }

    fn find_issued(&self, all: &[Captured<'_>]) -> HashSet<String> {
        let (mut own, mut issued) = (HashSet::new(), HashSet::new());
        for captured in all {
            let is_test = captured.recorded.note.as_ref().is_some_and(|note| note.call.test.is_some());
            // A test may spell out what a reply also holds.
            if is_test {
                own.extend(self.starred(&captured.arguments()).1);
            }
            for text in [captured.target(), &captured.sent.text] {
                own.extend(self.starred(text).1.into_iter().filter(|secret| !issued.contains(secret)));
            }
            issued.extend(self.starred_reply(captured).1);
        }
        issued.retain(|secret| !own.contains(secret));
        issued
    }

    /// The text with `***` for every secret, and those secrets.
    pub fn starred(&self, text: &str) -> (String, Vec<String>) {
        let mut found = Vec::new();
        let text = self.redactor.text(text, &mut |secret| note(secret, &mut found));
        (text, found)
    }

    /// The same for a reply's body. The secrets of its headers are among those found.
    pub fn starred_reply(&self, captured: &Captured<'_>) -> (String, Vec<String>) {
        let (text, mut found) = self.starred(&captured.received.text);
        for (name, value) in &captured.headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            self.redactor.header(name.as_str(), &value, &mut |secret| note(secret, &mut found));
        }
        (text, found)
    }

    /// Each of `secrets` has taken the place of the one of `earlier`, as a token does that each start asks for anew.
    pub fn share(&mut self, secrets: &[String], earlier: &[String]) {
        for (secret, like) in secrets.iter().zip(earlier) {
            self.masks.share(secret, like);
        }
    }

    /// A part of a request, or a call's arguments. `is_encoded` if it is a URL or a form.
    pub fn request(&mut self, text: &str, is_encoded: bool) -> String {
        self.redactor.text(text, &mut |secret| {
            if secret.is_given || !self.issued.contains(&secret.text) {
                return stars(secret);
            }
            let mask = self.masks.of(&secret.text);
            if is_encoded { url::form_urlencoded::byte_serialize(mask.as_bytes()).collect() } else { mask }
        })
    }

    /// The body of a reply, or the value of the header that is named.
    pub fn reply(&mut self, header: Option<&str>, text: &str) -> String {
        let mut stand_in = |secret: &Secret| {
            let mask = self.masks.of(&secret.text);
            self.in_replies.insert(mask.clone());
            mask
        };
        match header {
            Some(name) => self.redactor.header(name, text, &mut stand_in),
            None => self.redactor.text(text, &mut stand_in),
        }
    }

    pub fn take_masks_in_replies(&mut self) -> Vec<String> {
        self.in_replies.drain(..).collect()
    }
}

fn note(secret: &Secret, found: &mut Vec<String>) -> String {
    found.push(secret.text.clone());
    stars(secret)
}

/// A key may be written into the server's code, as a part of a path. An id would be in an argument or in a reply.
fn tokens_in_paths(all: &[Captured<'_>]) -> Vec<String> {
    fn words(segment: &str) -> impl Iterator<Item = &str> {
        segment.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| word.len() >= 8)
    }
    let mut segments = IndexSet::new();
    for captured in all {
        for segment in urls::token_segments(captured.recorded.request.url.path()) {
            segments.insert(percent_decode_str(segment).decode_utf8_lossy().into_owned());
        }
    }
    let wanted: SecretSet = segments.iter().flat_map(|segment| words(segment).chain([segment.as_str()])).collect();
    let mut known = HashSet::new();
    for captured in all {
        let mut texts = vec![captured.arguments(), format!("{:?}", captured.headers)];
        // An error often quotes the path that was asked for.
        if captured.status.is_some_and(|status| status.as_u16() < 400) {
            texts.push(captured.received.text.clone());
        }
        for text in texts {
            for found in wanted.find(&text, Extent::Whole) {
                known.extend(words(&found.secret).map(str::to_owned));
                known.insert(found.secret);
            }
        }
    }
    segments.retain(|segment| !known.contains(segment) && !words(segment).any(|word| known.contains(word)));
    segments.into_iter().collect()
}
