//! Finds dates, times and durations in text.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use regex::bytes::Regex;

use crate::base::json::byte_regex;

pub const TIME: &str = "<time>";

const FORMS: [&str; 16] = [
    TIME,
    r"datetime\.date(time)?\([^)]*\)+",
    r"\d{4}-\d\d-\d\d([T _]\d\d([:-]|%3A)\d\d(([:-]|%3A)\d\d([.,]\d+)?)?( ?(Z|UTC|[-+]\d\d:?\d\d))?)?",
    r"\b(\d{4}/\d\d?/\d\d?|\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?-[A-Z][a-z][a-z]-\d{4}|\d\d/\d\d/\d\d)\b",
    r"\d{4}\xE5\xB9\xB4\d\d?\xE6\x9C\x88(\d\d?\xE6\x97\xA5)?",
    r"\b(Q[1-4] 20\d\d|20\d\d[- ]?(Q[1-4]|W\d\d))\b",
    r"(\b|_)(1[5-9]|2[0-4])\d{8}(\d{3}){0,3}(\.\d+)?\b",
    r"(\b|_)20\d\d(0[1-9]|1[0-2])[0-3]\d([T_-]?\d{6}Z?)?\b",
    concat!(
        r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(\d\d?(st|nd|rd|th)? )?",
        r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?,? +(\d{4}|\d\d?(st|nd|rd|th)?(,? \d{4})?)\b"
    ),
    r"\b\d\d? (January|February|March|April|May|June|July|August|September|October|November|December)\b",
    r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b",
    r"\b\d\d?:\d\d(:\d\d(\.\d+)?)?(( |\xE2\x80\xAF)?[AP]M)?\b",
    r"\b(\d+|an?) ?(s|m|h|d|w|mo|y|sec|second|min|minute|hour|day|week|month|year)s? ago\b",
    r"\b\d+(\.\d+)? ?(ms|\xC2\xB5s|ns|milliseconds)\b",
    r"\b(\d+\.\d+ ?(s|sec|seconds)|\ds)\b",
    r"\b20\d\d(-(0[1-9]|1[0-2]))?\b",
];

fn times(text: &str) -> Vec<Range<usize>> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| byte_regex(&format!("(?-u){}", FORMS.join("|"))));
    ANY.find_iter(text.as_bytes()).map(|found| found.range()).collect()
}

/// The day of each time in the text that is in ISO 8601 or counts from 1970.
pub fn days(text: &str) -> Vec<Date> {
    let day = |time: &str| {
        let start = time.trim_start_matches('_').get(..10)?;
        match start.parse() {
            Ok(seconds) => Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?).date()),
            Err(_) => start.parse().ok(),
        }
    };
    times(text).into_iter().filter_map(|time| day(&text[time])).collect()
}

/// Whether the time falls on that day, in whatever order and language it names the parts.
pub fn is_on(time: &str, day: Date) -> bool {
    let numbers: Vec<i16> = time.split(|sign: char| !sign.is_ascii_digit()).flat_map(str::parse).collect();
    let has_month = numbers.contains(&day.month().into()) || time.contains(&day.strftime("%b").to_string());
    days(time).contains(&day)
        || time.contains(&day.strftime("%Y%m%d").to_string())
        || (has_month && numbers.contains(&day.year()) && numbers.contains(&day.day().into()))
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
