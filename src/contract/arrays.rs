//! Compares arrays item by item, and the sizes of arrays and objects.

use serde_json::Value;

use super::compare::Comparer;
use super::difference::{Difference, Party, Place};
use super::objects::is_closed;
use crate::base::json::pointer;
use crate::schema::shape::Shape;

const LONGEST_WITNESS: usize = 20;

impl<'a> Comparer<'a> {
    pub(super) fn arrays(&mut self, place: &Place, sent: &Shape<'a>, expected: &Shape<'a>) -> Vec<Difference> {
        let tuple_length = sent.tuple_length().max(expected.tuple_length());
        let (_, most_sent) = sent.size_range("minItems", "maxItems");
        let mut differences = Vec::new();
        for index in (0..=tuple_length).take(most_sent) {
            let segment = if index < tuple_length { index.to_string() } else { pointer::EACH.to_owned() };
            for difference in self.compare(&Place { producer: sent.item(index), consumer: expected.item(index) }) {
                differences.push(difference.under(&segment, |value, party| {
                    let shape = if party == Party::Producer { sent } else { expected };
                    let mut items =
                        self.array(party, shape, shape.size_range("minItems", "maxItems").0.max(index + 1))?;
                    items[index] = value;
                    Some(items)
                }));
            }
        }
        let is_unique = |shape: &Shape<'a>| shape.all("uniqueItems").any(|unique| unique == true);
        if is_unique(expected) && !is_unique(sent) && most_sent > 1 {
            let repeats =
                self.wider(place, "items may now repeat".into(), "repeated items are no longer accepted".into());
            differences.push(repeats.shown_by(self.array(Party::Producer, sent, 2)));
        }
        differences.extend(self.sizes(place, sent, expected, ["minItems", "maxItems"], 0));
        differences
    }

    /// `certain` is a size that the producer reaches whatever its keywords say.
    pub(super) fn sizes(
        &mut self,
        place: &Place,
        sent: &Shape<'a>,
        expected: &Shape<'a>,
        [least, most]: [&'static str; 2],
        certain: usize,
    ) -> Option<Difference> {
        let ((fewest_sent, mut most_sent), (fewest, most_expected)) =
            (sent.size_range(least, most), expected.size_range(least, most));
        if most == "maxItems" && is_closed(self.producer, &sent.item(sent.tuple_length())) {
            most_sent = most_sent.min(sent.tuple_length());
        }
        let (keyword, size) = match () {
            () if fewest_sent.max(certain) < fewest => (least, fewest_sent),
            () if most_sent > most_expected => (most, most_expected + 1),
            () => return None,
        };
        let witness = if most == "maxItems" {
            self.array(Party::Producer, sent, size)
        } else {
            self.object(Party::Producer, sent)
        };
        Some(
            self.wider(place, format!("`{keyword}` has loosened"), format!("`{keyword}` has tightened"))
                .shown_by(witness),
        )
    }

    fn array(&self, party: Party, shape: &Shape<'a>, length: usize) -> Option<Value> {
        (length <= LONGEST_WITNESS)
            .then(|| (0..length).map(|index| self.value_for(party, &shape.item(index))).collect())?
    }
}
