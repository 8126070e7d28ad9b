//! Tells the code that describes a tool's input from the code that describes its output.

use super::Side;
use super::syntax::fold;

impl Side {
    pub(super) fn opposite(self) -> Self {
        match self {
            Self::Input => Self::Output,
            Self::Output => Self::Input,
        }
    }
}

/// The side that a key or a call introduces, as `outputSchema:` and `WithInputSchema[…]` do.
pub fn introduced_by(word: &str) -> Option<Side> {
    let word = fold(word);
    let stem = ["schema", "schemas", "shape", "type", "model"]
        .iter()
        .find_map(|suffix| word.strip_suffix(suffix))
        .unwrap_or(&word);
    match stem {
        "returns" | "return" => Some(Side::Output),
        "parameters" | "params" | "args" | "arguments" => Some(Side::Input),
        _ if stem.ends_with("output") => Some(Side::Output),
        _ if stem.ends_with("input") => Some(Side::Input),
        _ => None,
    }
}

/// The side that the name of a type or a file hints at. The last hint counts: `RequestResult`.
pub fn suggested_by(name: &str) -> Option<Side> {
    const HINTS: [(&str, Side); 7] = [
        ("output", Side::Output),
        ("result", Side::Output),
        ("response", Side::Output),
        ("input", Side::Input),
        ("request", Side::Input),
        ("param", Side::Input),
        ("args", Side::Input),
    ];
    let name = fold(name);
    let found = HINTS.iter().filter_map(|(hint, side)| Some((name.rfind(hint)?, *side)));
    found.max_by_key(|(at, _)| *at).map(|(_, side)| side)
}
