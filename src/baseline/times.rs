//! Finds dates, times and durations in text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::json::byte_regex;

pub const TIME: &str = "<time>";

const FORMS: [&str; 13] = [
    TIME,
    r"datetime\.date(time)?\([^)]*\)+",
    r"\d{4}-\d\d-\d\d([T _]\d\d([:-]|%3A)\d\d(([:-]|%3A)\d\d([.,]\d+)?)?( ?(Z|UTC|[-+]\d\d:?\d\d))?)?",
    r"\b(\d{4}/\d\d?/\d\d?|\d\d?[/.]\d\d?[/.]\d{4}|\d\d/\d\d/\d\d)\b",
    r"\b(1[5-9]|2[0-4])\d{8}(\d{3}){0,3}(\.\d+)?\b",
    r"\b20\d\d(0[1-9]|1[0-2])[0-3]\d([T_-]?\d{6}Z?)?\b",
    concat!(
        r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(\d\d?(st|nd|rd|th)? )?",
        r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?,? +(\d{4}|\d\d?(st|nd|rd|th)?(,? \d{4})?)\b"
    ),
    r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b",
    r"\b\d\d?:\d\d(:\d\d(\.\d+)?)?(( |\xE2\x80\xAF)?[AP]M)?\b",
    r"\b(\d+|an?) ?(s|m|h|d|w|mo|y|sec|second|min|minute|hour|day|week|month|year)s? ago\b",
    r"\b\d+(\.\d+)? ?(ms|\xC2\xB5s|ns|milliseconds)\b",
    r"\b\d+\.\d+ ?(s|sec|seconds)\b",
    r"\b20\d\d(-(0[1-9]|1[0-2]))?\b",
];

fn times(text: &str) -> Vec<Range<usize>> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| byte_regex(&format!("(?-u){}", FORMS.join("|"))));
    ANY.find_iter(text.as_bytes()).map(|found| found.range()).collect()
}

/// Puts the mark in the place of each time for which `is_masked` holds. That also gets its index.
pub fn replaced(text: &str, mut is_masked: impl FnMut(usize, &str) -> bool) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (index, time) in times(text).into_iter().enumerate() {
        if is_masked(index, &text[time.clone()]) {
            result += &text[done..time.start];
            result += TIME;
            done = time.end;
        }
    }
    result + &text[done..]
}

/// The two texts, with the mark in `live` wherever `kept` has it.
pub fn aligned(kept: &str, live: &str) -> (String, String) {
    if !kept.contains(TIME) {
        return (kept.to_owned(), live.to_owned());
    }
    let is_mark: Vec<bool> = times(kept).into_iter().map(|time| &kept[time] == TIME).collect();
    if is_mark.len() == times(live).len() {
        (kept.to_owned(), replaced(live, |index, _| is_mark[index]))
    } else {
        (replaced(kept, |_, _| true), replaced(live, |_, _| true))
    }
}
