//! Where in an earlier result an argument comes from, such as a random id.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::view::LINES;
use crate::base::json::{leaves, text_of};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// The number of the call.
    pub call: usize,
    /// A pointer into its result.
    pub at: String,
    /// In prose: the word before the value. It is empty at the start of a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

impl Link {
    /// The way to `value` in the result of that call, if it has it.
    pub fn find(call: usize, result: &Value, value: &Value) -> Option<Self> {
        let (wanted, mut links) = (text_of(value), Vec::new());
        leaves(result, &mut |at, leaf| {
            let text = text_of(leaf);
            if text == wanted {
                links.push(Self { call, at: at.to_owned(), after: None });
            } else if let Some((before, _)) = pairs(&text).into_iter().find(|(_, word)| *word == wanted) {
                // A line may be added above it.
                let at = at.rsplit_once(&format!("/{LINES}/")).map_or(at, |(text, _)| text);
                links.push(Self { call, at: at.to_owned(), after: Some(before.to_owned()) });
            }
        });
        // An id is likelier to be meant than a count that happens to be equal.
        links.sort_by_key(|link| (link.after.is_some(), !link.at.to_lowercase().ends_with("id")));
        links.into_iter().find(|link| link.follow(result, value).as_ref() == Some(value))
    }

    /// The value, with the type of `like`.
    pub fn follow(&self, result: &Value, like: &Value) -> Option<Value> {
        let found = result.pointer(&self.at)?;
        let text = match &self.after {
            None => text_of(found),
            Some(before) => {
                let lines = found[LINES].as_array().map_or(std::slice::from_ref(found), Vec::as_slice);
                let mut words = lines.iter().filter_map(Value::as_str).flat_map(pairs);
                words.find(|(word, _)| word == before)?.1.to_owned()
            }
        };
        if like.is_number() || like == super::marks::NUMBER { text.parse().ok() } else { Some(text.into()) }
    }
}

/// Each word with the one before it.
fn pairs(text: &str) -> Vec<(&str, &str)> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    [""].into_iter().chain(words.iter().copied()).zip(words.iter().copied()).collect()
}
