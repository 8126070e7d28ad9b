use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Number;

use crate::base::json::pointer::{self, Step};
use crate::base::json::{self, Node};
use crate::model::Language::{Go, Java, Python, Rust};
use crate::model::{Cause, Level, Sink};
use crate::rules::call::Call;
use crate::rules::property::Property;
use crate::rules::rule::{Check, Rule};

pub const RULE: Rule = Rule {
    id: "PORT-009",
    name: "big-integer",
    level: Level::Warning,
    summary: "An integer lies beyond ±2^53.",
    help: "The TypeScript clients 1.32.3 and 2.6.0 round it without a word (reproduced), as do Claude Code \
        and go-sdk 1.7 (reported). An identifier then names another record.",
    causes: &[&CAUSE],
    properties: &[Property::FixedInSource],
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

const EXACT_UP_TO: i128 = 1 << 53;

fn check(call: &Call<'_>, sink: &mut dyn Sink) {
    let Some((_, value)) = call.checked() else { return };
    each_in(call.text, value, &mut |path, number| {
        let at = pointer::of_steps(path);
        // The keys of a long map are data too, so only the last one names the place.
        let place = format!("{} {}", path.len(), pointer::generalised(&pointer::last(&at)));
        let message = "the integer lies beyond ±2^53; the TypeScript clients 1.32.3 and 2.6.0 round it (reproduced)";
        sink.offer(RULE.id, &at, &place, &mut || RULE.finding(message).at(at.clone()).actual(number.brief()));
    });
}

/// `text` is the JSON that holds `value`.
pub fn is_in(text: &[u8], value: Node<'_>) -> bool {
    let mut is_found = false;
    each_in(text, value, &mut |_, _| is_found = true);
    is_found
}

type Found<'a> = &'a mut dyn FnMut(&[Step<Cow<'_, str>>], Node<'_>);

fn each_in(text: &[u8], value: Node<'_>, found: Found<'_>) {
    static PAST_64_BITS: LazyLock<Regex> = LazyLock::new(|| json::byte_regex(r"(?-u)[:,\[]\s*(-?[0-9]{19,})"));
    // Sixteen digits in a row fill an aligned block of eight, and most replies have none.
    if !text.chunks_exact(8).any(|block| block.iter().all(u8::is_ascii_digit)) {
        return;
    }
    // The parser makes a float of such an integer, and only the text tells it from `1e30`.
    let written = || {
        PAST_64_BITS
            .captures_iter(text)
            .filter_map(|found| serde_json::from_slice::<f64>(&found[1]).ok())
            .map(f64::to_bits)
            .collect::<HashSet<_>>()
    };
    let written = LazyCell::new(written);
    let is_big = |number: Number| match number.as_i128() {
        Some(integer) => integer.abs() > EXACT_UP_TO,
        None => number.as_f64().is_some_and(|float| float.abs() > 9e18 && written.contains(&float.to_bits())),
    };
    search(value, &is_big, &mut Vec::new(), found);
}

fn search<'a>(value: Node<'a>, is_big: &impl Fn(Number) -> bool, path: &mut Vec<Step<Cow<'a, str>>>, found: Found<'_>) {
    if value.as_number().is_some_and(is_big) {
        found(path, value);
    }
    let members = value.members().map(|(key, member)| (Step::Key(key), member));
    for (step, child) in members.chain(value.items().enumerate().map(|(index, item)| (Step::Index(index), item))) {
        path.push(step);
        search(child, is_big, path, found);
        path.pop();
    }
}
