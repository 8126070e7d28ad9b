//! Masks what the server takes from its clock. Two starts in a row agree on most of that.

use std::collections::BTreeSet;

use jiff::civil::Date;
use serde_json::Value;

use super::call::Call;
use super::marks::{NUMBER, VARIES};
use super::times::{self, TIME, replaced};
use crate::base::json::{bare_name, text_of};

/// A number under a key with one of these parts is a reading of the clock, unless the API has that key too.
const KEY_PARTS: &str = "elapsed latency uptime executiontime querytime responsetime processingtime durationms timems \
    daysago dayssince daysuntil daysleft daysold daysremaining agedays ageindays";
const KEYS: &str = "took year month day hour minute second weekday dayofweek";
/// A time of the clock, such as the start of the last year, may fall on any later day of the inputs by chance.
const SAFE_AGE_IN_DAYS: i32 = 400;

/// Masks each time in the call that came from neither its arguments nor a reply. `earlier` is the text of earlier
/// calls' arguments, which a server with state gives back.
pub fn mask(call: &mut Call, earlier: &str) {
    let now = jiff::Timestamp::now();
    let today = jiff::tz::Offset::UTC.to_datetime(now).date();
    let days = [today.yesterday().unwrap_or(today), today, today.tomorrow().unwrap_or(today)];
    let mut inputs = Inputs {
        text: String::new(),
        old_days: BTreeSet::new(),
        today,
        // A recording that was made today holds today's date by coincidence.
        of_the_clock: days.iter().flat_map(|day| [day.to_string(), day.year().to_string()]).collect(),
        this_year: today.year().to_string(),
    };
    inputs.add(&call.arguments.to_string());
    for request in &mut call.requests {
        let mut value = request.to_value();
        inputs.mask("", &mut value);
        request.set_value(value);
        if let Some(reply) = &request.reply {
            inputs.add(&String::from_utf8_lossy(&reply.body));
        }
    }
    inputs.text += earlier;
    inputs.mask("", &mut call.result);
}

struct Inputs {
    text: String,
    /// The days in that text, with the next of each. A tool may give them in another form.
    old_days: BTreeSet<Date>,
    today: Date,
    /// A reply may repeat what a request took from the clock.
    of_the_clock: Vec<String>,
    this_year: String,
}

impl Inputs {
    fn add(&mut self, text: &str) {
        self.text += text;
        for day in times::days(text).into_iter().filter(|day| (self.today - *day).get_days() > SAFE_AGE_IN_DAYS) {
            self.old_days.extend([day, day.tomorrow().unwrap_or(day)]);
        }
    }

    fn is_of_the_clock(&mut self, time: &str) -> bool {
        if time.len() == self.this_year.len() && time.starts_with("20") {
            return time == self.this_year;
        }
        let is_given = self.text.contains(time) || self.old_days.iter().any(|day| times::is_on(time, *day));
        if !is_given && !self.of_the_clock.iter().any(|known| known == time) {
            self.of_the_clock.push(time.to_owned());
        }
        self.of_the_clock.iter().any(|known| known == time)
    }

    fn names_a_reading(&self, key: &str) -> bool {
        let name = bare_name(key);
        let is_named =
            KEY_PARTS.split(' ').any(|part| name.contains(part)) || KEYS.split(' ').any(|whole| name == whole);
        is_named && !self.text.contains(key)
    }

    fn mask_text(&mut self, text: &str) -> String {
        replaced(text, |_, time| self.is_of_the_clock(time))
    }

    fn mask(&mut self, key: &str, value: &mut Value) {
        match value {
            // A query spells its numbers as text.
            Value::String(text) if text.parse::<u8>().is_ok() && self.names_a_reading(key) => *text = VARIES.into(),
            Value::String(text) => *text = self.mask_text(text),
            Value::Number(_) if self.mask_text(&text_of(value)) == TIME || self.names_a_reading(key) => {
                *value = NUMBER.into()
            }
            Value::Array(items) => {
                for item in items {
                    self.mask(key, item);
                }
            }
            Value::Object(members) => {
                let count = members.len();
                members.retain(|key, _| self.mask_text(key) == *key);
                if members.len() < count {
                    members.insert(VARIES.into(), VARIES.into());
                }
                for (key, member) in members {
                    self.mask(key, member);
                }
            }
            _ => {}
        }
    }
}
