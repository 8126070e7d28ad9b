use std::collections::HashSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::limits::Demand;
use crate::base::json;
use crate::model::{Cause, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "HOST-010",
    name: "image-type",
    level: Level::Warning,
    summary: "An image block has a type that models refuse, or that its bytes contradict.",
    help: "The request that carries the image fails. The kind is \
        `unsupported` for a type such as SVG, and `contradicted` where the bytes start as another format does.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource, Property::SpansTools],
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "image-type",
    fix: "Send PNG, JPEG or WebP, and take `mimeType` from the bytes rather than from a file's name. Send SVG as text.",
    worded: &[],
};

/// The formats that can be told by their first bytes, each with the place of its mark.
const SIGNATURES: &[(&str, usize, &[u8])] = &[
    ("image/png", 0, b"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", 0, b"\xff\xd8\xff"),
    ("image/gif", 0, b"GIF8"),
    ("image/webp", 8, b"WEBP"),
];

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let mut seen = HashSet::new();
    for block in call.content().filter(|block| block.text("type").is_some_and(|kind| kind == "image")) {
        let Some(label) = block.text("mimeType") else { continue };
        let is_refused =
            |demand: &Demand| matches!(demand, Demand::ImageTypes(types) if types.iter().all(|known| *known != label));
        let unsupported = RULE.rejected("the image's `mimeType` is not one that models take", is_refused);
        let contradicted = block.text("data").and_then(|data| contradiction(&label, &data)).and_then(|truth| {
            let finding = RULE.rejected("the image's bytes are not of its `mimeType`", |demand| {
                matches!(demand, Demand::TrueImageType)
            })?;
            Some(finding.kind("contradicted").actual(format!("{label}, with {truth}")))
        });
        let finding =
            contradicted.or(unsupported.map(|finding| finding.kind("unsupported").actual(json::cut(&label, 100))));
        if let Some(finding) = finding.filter(|finding| seen.insert(finding.message.clone())) {
            sink.push(finding);
        }
    }
}

/// What the bytes are, if they are not what `label` says. Bad base64 is left to its own rule.
fn contradiction(label: &str, data: &str) -> Option<String> {
    SIGNATURES.iter().find(|(known, ..)| *known == label)?;
    let start =
        STANDARD.decode(data.bytes().filter(|byte| !b"\r\n".contains(byte)).take(16).collect::<Vec<_>>()).ok()?;
    match SIGNATURES.iter().find(|(_, at, mark)| start.get(*at..).is_some_and(|rest| rest.starts_with(mark))) {
        Some((truth, ..)) => (*truth != label).then(|| format!("the bytes of {truth}")),
        None => Some("bytes of no format that models take".into()),
    }
}
