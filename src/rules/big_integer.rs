use std::borrow::Cow;

use serde_json::Number;

use super::{Call, Check, Rule};
use crate::finding::Language::{Go, Java, Python, Rust};
use crate::finding::{Cause, Finding, Gist, Level, Sink};
use crate::json::{Node, pointer};

pub const RULE: Rule = Rule {
    id: "PORT-009",
    name: "big-integer",
    level: Level::Warning,
    summary: "An integer lies beyond ±2^53.",
    help: "The TypeScript clients 1.32.3 and 2.6.0 round it without a word (reproduced), as do Claude Code \
        and go-sdk 1.7 (reported). An identifier then names another record.",
    causes: &[&CAUSE],
    in_source: true,
    checks: &[Check::Call(check)],
};

const CAUSE: Cause = Cause {
    name: "big-integer",
    fix: "Send the number as a string, and declare it as one.",
    worded: &[
        (
            Go,
            "Make the field a `string`. The `,string` option of the `json` tag changes only the value, so \
        declare a string too.",
        ),
        (Python, "Make the field a `str`, and send `str(number)`."),
        (Java, "Make the member a `String`, and send `Long.toString(number)`."),
        (Rust, "Make the field a `String`."),
    ],
};

const EXACT_UP_TO: u64 = 1 << 53;

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    // Sixteen digits in a row fill an aligned block of eight, and most replies have none.
    let has_long_number = || call.text.chunks_exact(8).any(|block| block.iter().all(u8::is_ascii_digit));
    if let Some((_, value)) = call.checked().filter(|_| has_long_number()) {
        search(value, &mut Vec::new(), sink);
    }
}

enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

fn search<'a>(value: Node<'a>, path: &mut Vec<Step<'a>>, sink: &mut dyn Sink) {
    let is_big = |number: Number| number.as_i64().is_none_or(|number| number.unsigned_abs() > EXACT_UP_TO);
    if value.as_number().is_some_and(is_big) && value.is_written_as_integer() {
        let at = path.iter().fold(String::new(), |at, step| match step {
            Step::Key(key) => pointer::join(&at, key),
            Step::Index(index) => format!("{at}/{index}"),
        });
        // The keys of a long map are data too, so only the last one names the place.
        let place = [path.len().to_string(), pointer::generalised(&pointer::last(&at))];
        sink.offer(Gist { rule: RULE.id, pointer: Some(&at), place: [&place[0], &place[1]] }, &mut || Finding {
            pointer: Some(at.clone()),
            actual: Some(value.brief()),
            ..RULE
                .finding("the integer lies beyond ±2^53; the TypeScript clients 1.32.3 and 2.6.0 round it (reproduced)")
        });
    }
    let members = value.members().map(|(key, member)| (Step::Key(key), member));
    for (step, child) in members.chain(value.items().enumerate().map(|(index, item)| (Step::Index(index), item))) {
        path.push(step);
        search(child, path, sink);
        path.pop();
    }
}
