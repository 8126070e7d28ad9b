//! Reads an event stream as WHATWG HTML 9.2.6 has it: no line is an error.

use std::time::Duration;

use bytes::Bytes;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Empty if the event has none.
    pub name: String,
    /// Still bytes, so that a reply which is not UTF-8 is judged as it was sent.
    pub data: Option<Bytes>,
    pub id: Option<String>,
    pub retry: Option<Duration>,
}

impl Event {
    pub fn into_message(self) -> Option<Bytes> {
        self.data.filter(|_| matches!(self.name.as_str(), "" | "message"))
    }
}

#[derive(Default)]
pub struct Parser {
    line: Vec<u8>,
    data: Option<Vec<u8>>,
    event: Event,
    has_read_a_line: bool,
    /// A line feed that comes next belongs to the line that has ended.
    is_after_return: bool,
}

impl Parser {
    /// The events that `chunk` completes. `None` once an event is longer than `limit`.
    pub fn feed(&mut self, mut chunk: &[u8], limit: usize) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        while !chunk.is_empty() {
            if std::mem::take(&mut self.is_after_return) {
                chunk = chunk.strip_prefix(b"\n").unwrap_or(chunk);
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            self.line.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            if self.line.len() + self.data.as_ref().map_or(0, Vec::len) > limit {
                return None;
            }
            let Some(end) = end else { break };
            (self.is_after_return, chunk) = (chunk[end] == b'\r', &chunk[end + 1..]);
            events.extend(self.end_line());
        }
        Some(events)
    }

    fn end_line(&mut self) -> Option<Event> {
        let mut line = std::mem::take(&mut self.line);
        if !std::mem::replace(&mut self.has_read_a_line, true) && line.starts_with(b"\xEF\xBB\xBF") {
            line.drain(..3);
        }
        if line.is_empty() {
            let event = Event { data: self.data.take().map(Bytes::from), ..std::mem::take(&mut self.event) };
            return (event != Event::default()).then_some(event);
        }
        let colon = memchr::memchr(b':', &line).unwrap_or(line.len());
        let value = line.get(colon + 1..).unwrap_or_default();
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match (&line[..colon], &mut self.data) {
            (b"data", Some(data)) => data.extend([b"\n", value].concat()),
            (b"data", None) => {
                line.drain(..line.len() - value.len());
                self.data = Some(line);
            }
            (b"event", _) => self.event.name = text(),
            (b"id", _) if !value.contains(&0) => self.event.id = Some(text()),
            (b"retry", _) if value.iter().all(u8::is_ascii_digit) => {
                self.event.retry = text().parse().ok().map(Duration::from_millis).or(self.event.retry);
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_later_field_replaces_an_earlier_one_unless_it_is_invalid() {
        let stream =
            b"event: a\nevent: b\nid: 1\nid: 2\nid: \0\nretry: 5\nretry: +6\nretry\ndata\ndata:  x\n\ndata: cut";
        let event = Event {
            name: "b".into(),
            data: Some("\n x".into()),
            id: Some("2".into()),
            retry: Some(Duration::from_millis(5)),
        };
        assert_eq!(Parser::default().feed(stream, 100), Some(vec![event]));
    }

    #[test]
    fn the_limit_is_that_of_one_event() {
        assert_eq!(Parser::default().feed(&b": ping\ndata: 1\n\n".repeat(9), 10).map(|events| events.len()), Some(9));
        assert_eq!(Parser::default().feed(&b"data: 1\n".repeat(9), 10), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn data_comes_out_whatever_stands_between_and_however_it_is_cut(
            messages in prop::collection::vec(prop::collection::vec("[^\r\n]{0,6}", 1..3), 0..4),
            noise in "(:[a-z ]*|trace: 1|Data: x|retry: soon|alone)",
            end in "(\r|\n|\r\n)",
            mark in "\u{feff}?",
            size in 1..9_usize,
        ) {
            let line = |text: &String| format!("data: {text}{end}{noise}{end}");
            let stream = messages.iter().fold(mark, |text, lines| text + &lines.iter().map(line).collect::<String>() + &end);
            let mut parser = Parser::default();
            let events = stream.as_bytes().chunks(size).flat_map(|chunk| parser.feed(chunk, 1000).unwrap());
            let read: Vec<Bytes> = events.filter_map(Event::into_message).collect();
            prop_assert_eq!(read, messages.iter().map(|lines| Bytes::from(lines.join("\n"))).collect::<Vec<_>>());
        }
    }
}
