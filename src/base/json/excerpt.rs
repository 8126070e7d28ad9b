//! Values and text, cut short for a report.

use std::io::Cursor;

use jsonschema::JsonType;
use serde_json::Value;

use super::Node;

/// Characters of a value that a report shows.
const EXCERPT: usize = 160;

/// The first `limit` characters of `text`, and an ellipsis if there are more.
pub fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first characters of some bytes, as text.
pub fn start_of(bytes: &[u8], characters: usize) -> String {
    cut(String::from_utf8_lossy(&bytes[..bytes.len().min(4 * characters + 4)]).trim_end(), characters)
}

/// The start of `value` as compact JSON, at a cost that does not depend on its size.
pub fn brief(value: &Value) -> String {
    let mut start = Cursor::new([0; 4 * (EXCERPT + 1)]);
    // The write fails when the buffer is full, which is what ends it early.
    let _ = serde_json::to_writer(&mut start, value);
    cut(&String::from_utf8_lossy(&start.get_ref()[..start.position() as usize]), EXCERPT)
}

impl Node<'_> {
    /// The start of this value as compact JSON, at a cost that does not depend on its size.
    pub fn brief(self) -> String {
        let mut text = String::new();
        self.write_start(&mut text);
        cut(&text, EXCERPT)
    }

    fn write_start(self, text: &mut String) {
        let quoted = |string: &str| Value::from(cut(string, EXCERPT)).to_string();
        let [open, close] = match (self.kind(), self.as_str()) {
            (JsonType::Object, _) => ['{', '}'],
            (JsonType::Array, _) => ['[', ']'],
            (_, Some(string)) => return text.push_str(&quoted(&string)),
            _ => return text.push_str(&self.to_value().to_string()),
        };
        text.push(open);
        let members = self.members().map(|(name, value)| (quoted(&name) + ":", value));
        let items = self.items().map(|item| (String::new(), item));
        for (index, (label, child)) in members.chain(items).enumerate() {
            if text.chars().count() > EXCERPT {
                return;
            }
            text.push_str(if index > 0 { "," } else { "" });
            text.push_str(&label);
            child.write_start(text);
        }
        text.push(close);
    }
}
