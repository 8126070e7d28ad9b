//! Spares a long result the validator's index, which takes three times its size. Its longest list is checked in
//! slices, and if none has a fault, the rules see only the start of that list.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Schema;
use super::coverage::VALUES_PER_RESULT;
use super::graph::{Id, ROOT};
use crate::base::json::{self, Document, Node};
use crate::base::threads;

pub const LEAST_BYTES: usize = 4 << 20;
const KEY: &str = "structuredContent";

#[derive(Clone, Copy)]
pub struct Sizes {
    slice_bytes: usize,
    kept_items: usize,
}

/// Coverage looks at no more items of one list than are kept.
pub const SIZES: Sizes = Sizes { slice_bytes: 64 << 10, kept_items: VALUES_PER_RESULT / 2 };

/// Whether a piece of JSON, given as text and as a value, has a fault that its schema does not know of.
pub type OtherFault = fn(&[u8], Node<'_>) -> bool;

/// The result with a shorter list, if that gives the same findings.
pub fn abridged(result: &[u8], schema: &Schema, sizes: Sizes, has_other_fault: OtherFault) -> Option<Vec<u8>> {
    let text = str::from_utf8(result).ok()?;
    let mut list = List::default();
    let scan = Scan { text, schema, sizes, ids: None, longest: &mut list };
    scan.deserialize(&mut serde_json::Deserializer::from_str(text)).ok()?;
    let (cut, whole) = (list.cut?, list.span());
    let hollow = [&text[..whole.start], &text[whole.end..]].concat();
    let around = span(&hollow, json::members(hollow.as_bytes()).ok()?.get(KEY)?);
    let (before, after) = (hollow.get(around.start..whole.start)?, hollow.get(whole.start..around.end)?);
    // Each slice is checked in its real surroundings, which must be cheap beside it.
    (before.len() + after.len() <= sizes.slice_bytes).then_some(())?;

    let is_sound = |slice: &Range<usize>| {
        let piece = [before, &text[slice.clone()], after].concat();
        Document::parse(piece.as_bytes()).is_ok_and(|document| {
            let value = document.root();
            schema.conforms(value) == Some(true)
                && schema.check_formats(value).is_empty()
                && !has_other_fault(piece.as_bytes(), value)
        })
    };
    let has_fault = AtomicBool::new(false);
    let screen = |slices: &[Range<usize>]| {
        has_fault.fetch_or(!slices.iter().all(|slice| !has_fault.load(Relaxed) && is_sound(slice)), Relaxed);
    };
    let share = list.slices.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        list.slices.chunks(share).for_each(|slices| _ = threads::spawn(scope, || screen(slices)))
    });
    (!has_fault.into_inner()).then(|| [&result[..cut], &result[whole.end..]].concat())
}

fn span(text: &str, part: &RawValue) -> Range<usize> {
    let start = part.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + part.get().len()
}

#[derive(Default)]
struct List {
    /// Runs of whole items.
    slices: Vec<Range<usize>>,
    /// The end of the items that are kept, if more follow.
    cut: Option<usize>,
}

impl List {
    fn span(&self) -> Range<usize> {
        self.slices.first().zip(self.slices.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

/// Reads one value, and goes only where each part is judged without regard to the others.
struct Scan<'a> {
    text: &'a str,
    schema: &'a Schema,
    sizes: Sizes,
    /// The subschemas of the value. `None` for the result itself.
    ids: Option<Vec<Id>>,
    longest: &'a mut List,
}

impl Scan<'_> {
    fn separable(&self, key: &str) -> Option<Vec<Id>> {
        let graph = self.schema.graph();
        let own: Vec<Id> = match &self.ids {
            None => (key == KEY).then(|| vec![ROOT])?,
            Some(ids) => {
                ids.iter().filter_map(|id| graph[*id].property(key).or(graph[*id].additional_properties)).collect()
            }
        };
        let ids: Vec<Id> = own.into_iter().flat_map(|id| graph.with_conjuncts(id)).collect();
        let is_separable = ids.iter().map(|id| &graph[*id]).all(|node| {
            node.unions.is_empty()
                && node.opaque.is_empty()
                && node.pattern_properties.is_empty()
                && node.prefix_items.is_empty()
                && ["enum", "maxItems", "uniqueItems"].iter().all(|keyword| !node.keywords.contains_key(*keyword))
                && node.keywords.get("minItems").is_none_or(|least| least == 0 || least == 1)
        });
        is_separable.then_some(ids)
    }
}

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($value:ty)?))*) => { $(fn $visit<E>(self $(, _: $value)?) -> Result<(), E> { Ok(()) })* };
}

impl<'de> Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("JSON")
    }

    pass_over!(visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            match self.separable(&key) {
                None => _ = members.next_value::<IgnoredAny>()?,
                ids => members.next_value_seed(Scan { ids, longest: &mut *self.longest, ..self })?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (mut list, mut count, mut kept) = (List::default(), 0, 0);
        while let Some(item) = items.next_element::<&RawValue>()? {
            let item = span(self.text, item);
            count += 1;
            kept = if count <= self.sizes.kept_items { item.end } else { kept };
            match list.slices.last_mut().filter(|slice| slice.len() < self.sizes.slice_bytes) {
                Some(slice) => slice.end = item.end,
                None => list.slices.push(item),
            }
        }
        list.cut = (count > self.sizes.kept_items).then_some(kept);
        if list.cut.is_some() && list.span().len() > self.longest.span().len() {
            *self.longest = list;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
    use serde_json::{Value, json};

    use super::*;
    use crate::schema::Formats;

    fn has_big_number(text: &[u8], _: Node<'_>) -> bool {
        String::from_utf8_lossy(text).contains(&(1_u64 << 60).to_string())
    }

    fn faults(schema: &Schema, result: &[u8]) -> Vec<String> {
        let document = Document::parse(result).unwrap();
        let value = document.root().get(KEY).unwrap();
        let violations = schema.check(value).unwrap().into_iter().chain(schema.check_formats(value));
        let big = has_big_number(result, value).then(|| "big".to_owned());
        violations.map(|violation| format!("{} {}", violation.pointer, violation.schema_pointer)).chain(big).collect()
    }

    #[test]
    fn an_abridged_result_has_the_findings_of_the_whole() {
        let of_list = vec![
            json!({}),
            json!({"maxItems": 30}),
            json!({"minItems": 3}),
            json!({"minItems": 1}),
            json!({"uniqueItems": true}),
            json!({"contains": {"const": {"n": 0}}, "minContains": 0, "maxContains": 30}),
            json!({"prefixItems": [true]}),
            json!({"anyOf": [{"maxItems": 30}, {"type": "null"}]}),
            json!({"allOf": [{"maxItems": 30}]}),
            json!({"not": {"minItems": 30}}),
        ];
        let of_root = vec![
            json!({}),
            json!({"patternProperties": {"^r": {"maxItems": 30}}}),
            json!({"required": ["absent"]}),
            json!({"allOf": [{"additionalProperties": {"maxItems": 30}}]}),
            json!({"if": true, "then": {"properties": {"rows": {"maxItems": 30}}}}),
        ];
        let odd = vec![
            json!({"n": "1"}),
            json!({"n": 1_u64 << 60}),
            json!({"n": 1, "at": "noon"}),
            json!(null),
            json!({"n": 7}),
        ];
        let plain_or = |others| prop_oneof![Just(json!({})), prop::sample::select(others)];
        let cases = (
            plain_or(of_list),
            plain_or(of_root),
            0..60_usize,
            prop::option::of((0..60_usize, prop::sample::select(odd))),
        );
        let shortened = std::cell::Cell::new(0);
        let config = ProptestConfig { cases: 600, failure_persistence: None, ..ProptestConfig::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let outcome = runner.run(&cases, |(mut list, mut root, length, odd)| {
            list["items"] =
                json!({"type": "object", "properties": {"n": {"type": "integer"}, "at": {"format": "date-time"}}});
            root["properties"] = json!({"rows": list});
            let schema = Schema::compile(&root, Formats::Annotate).ok().unwrap();
            let mut rows: Vec<Value> = (0..length).map(|n| json!({"n": n})).collect();
            if let Some((at, odd)) = odd.filter(|(at, _)| *at < length) {
                rows[at] = odd;
            }
            let whole = json!({"content": [1, 2, 3], KEY: {"a": 1, "rows": rows, "z": []}}).to_string().into_bytes();
            if let Some(short) = abridged(&whole, &schema, Sizes { slice_bytes: 40, kept_items: 2 }, has_big_number) {
                prop_assert!(short.len() < whole.len());
                prop_assert_eq!(faults(&schema, &short), faults(&schema, &whole));
                shortened.set(shortened.get() + 1);
            }
            Ok(())
        });
        outcome.unwrap();
        assert!(shortened.get() > 100);
    }
}
