//! Compares prose line by line. A line may be a value that the text holds.

use serde_json::Value;

use super::difference::{Difference, Kind};
use crate::base::json::text_of;
use crate::baseline::marks;
use crate::baseline::view::{self, LINES};

type CompareValues = fn(&Value, &Value, &str, &mut Vec<Difference>);

/// How much of two lines is read to see how alike they are.
const COMPARED: usize = 200;

pub(super) fn compare(old: &Value, new: &Value, at: &str, found: &mut Vec<Difference>, compare_values: CompareValues) {
    let ((kept, is_ordered), (live, _)) = (lines(old), lines(new));
    let ((kept, length), (live, new_length)) = (view::uncut(kept), view::uncut(live));
    let (mut gone, mut spare, mut order) = (Vec::new(), Vec::from_iter(0..live.len()), Vec::new());
    for line in kept {
        let fits = |other: &usize| match (line, &live[*other]) {
            (Value::String(line), Value::String(later)) => marks::fits(line, later),
            (line, later) => line.is_object() && later.is_object(),
        };
        // Of equal lines, the next one.
        let is_next = |other: &usize| order.last().is_none_or(|last| other > last) && fits(other);
        match spare.iter().position(is_next).or_else(|| spare.iter().position(fits)) {
            Some(index) => {
                order.push(spare.remove(index));
                compare_values(line, &live[order[order.len() - 1]], at, found);
            }
            None => gone.push(line),
        }
    }
    // New lines push as many past the cut.
    let pushed_out = if new_length > live.len() { new_length.saturating_sub(length) } else { 0 };
    gone.truncate(gone.len().saturating_sub(pushed_out));
    if is_ordered && gone.is_empty() && spare.is_empty() && !order.is_sorted() {
        found.push(Difference::new(Kind::Reordered, at, Some(old), Some(new)));
    }
    if gone.is_empty() && new_length < length {
        found.push(Difference::new(Kind::Shorter, at, Some(&length.into()), Some(&new_length.into())));
    }
    let start = |line: &Value| text_of(line).chars().take(COMPARED).collect::<String>();
    for line in gone {
        let nearest =
            (0..spare.len()).min_by_key(|index| strsim::levenshtein(&start(line), &start(&live[spare[*index]])));
        found.push(match nearest.map(|index| &live[spare.remove(index)]) {
            Some(later) => Difference::new(Kind::Line, at, Some(line), Some(later)),
            None => Difference::new(Kind::LineGone, at, Some(line), None),
        });
    }
    for index in spare {
        found.push(Difference::new(Kind::NewLine, at, None, Some(&live[index])));
    }
}

/// And whether their order counts.
fn lines(text: &Value) -> (&[Value], bool) {
    text.get(LINES).and_then(marks::items).unwrap_or((std::slice::from_ref(text), true))
}
