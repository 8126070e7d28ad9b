use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use super::{Inferred, Samples, payload};
use crate::base::json::with_node;
use crate::schema::{Formats, Schema};

fn inferred(values: &[Value], arguments: &Value) -> Inferred {
    let mut samples = Samples::default();
    values.iter().for_each(|value| with_node(value, |node| samples.add(&[node], arguments)).unwrap());
    samples.into_schema().unwrap()
}

fn schema(values: &[Value]) -> Value {
    inferred(values, &json!({"symbol": "ACME"})).to_value()
}

fn deviations(shape: &Inferred, value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    with_node(value, |node| shape.deviations_of(node, &mut |deviation| found.push(deviation.pointer)));
    found
}

/// Few keys, so that samples meet: names, ids, codes, and some that the call sent.
fn value() -> impl Strategy<Value = Value> {
    let keys = ["a", "b", "c", "d", "e", "f", "g", "a/b", "", "7", "2026-01-02", "u1", "u9", "EUR", "USD", "ACME"];
    let scalar =
        prop::sample::select(vec![json!(null), json!(true), json!(1), json!(0.5), json!("private"), json!("a")]);
    scalar.prop_recursive(4, 48, 8, move |inner| {
        let members = prop::collection::vec((prop::sample::select(keys.to_vec()), inner.clone()), 0..8);
        prop_oneof![1 => prop::collection::vec(inner, 0..4).prop_map(Value::from), 3 => members.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_sample_satisfies_the_one_schema_that_any_order_gives(
        (values, shuffled) in prop::collection::vec(value(), 1..7).prop_flat_map(|values| (Just(values.clone()), Just(values).prop_shuffle()))
    ) {
        let shape = inferred(&values, &json!({"symbol": "ACME"}));
        let document = shape.to_value();
        prop_assert_eq!(&document, &schema(&shuffled));
        prop_assert_eq!(&serde_json::from_value::<Inferred>(document.clone()).unwrap(), &shape);
        prop_assert!(!document.to_string().contains("private") && !document.to_string().contains("2026"));
        let compiled = Schema::compile(&document, Formats::Annotate).ok().unwrap();
        for value in &values {
            prop_assert_eq!(compiled.accepts(value), Some(true), "{} under {}", value, document);
            prop_assert_eq!(deviations(&shape, value), [""; 0]);
        }
        shape.deviations_of_later(&shape, &mut |deviation| panic!("{}", deviation.pointer));
    }
}

#[test]
fn what_the_samples_do_not_show_is_left_open() {
    let values = [
        json!({"id": 1, "next": null, "tags": [], "note": "x", "owner": null}),
        json!({"id": 2, "next": null, "tags": [], "owner": {"name": "y"}}),
    ];
    let owner = json!({"type": ["object", "null"], "properties": {"name": {"type": "string"}}, "required": ["name"]});
    let properties = json!({"id": {"type": "number"}, "next": {}, "note": {"type": "string"}, "owner": owner, "tags": {"type": "array", "items": {}}});
    assert_eq!(
        schema(&values),
        json!({"type": "object", "properties": properties, "required": ["id", "next", "owner", "tags"]})
    );
    assert_eq!(
        inferred(&values, &json!({})).unknowns(),
        ["/next (always null)", "the items of /tags (always empty or null)"]
    );
}

#[test]
fn keys_that_are_data_make_a_map_and_names_do_not() {
    let is_map = |keys: &str, value: Value| {
        let object: Map<String, Value> = keys.split(',').map(|key| (key.to_owned(), value.clone())).collect();
        schema(&[object.into()]).get("properties").is_none()
    };
    for keys in [
        "17",
        "2026-01-02T03:04:05Z",
        "550e8400-e29b-41d4-a716-446655440000",
        "ada@example.com",
        "/etc/hosts",
        "https://example.com",
        "PROJ-123",
        "user_17,user_42",
        "cus_9s6XKzkNRiz8i3",
        "EUR,USD,JPY",
        "src/a.rs,README.md",
        "ACME",
    ] {
        assert!(is_map(keys, json!(1)), "{keys}");
    }
    for keys in [
        "id,name",
        "md5,sha256",
        "line1,line2",
        "x1,y1,x2,y2",
        "ID,URL",
        "iso8601",
        "24h,total",
        "名前,年",
        "Meta Data",
    ] {
        assert!(!is_map(keys, json!(1)), "{keys}");
    }
    assert!(is_map("u1,u2", json!({"n": 1})) && is_map("ada", json!({"login": "ada"})));
    assert!(is_map("ada,bob,cy,di,ed,flo", json!({"n": 1})) && !is_map("source,target", json!({"n": 1})));
    let turnover = [json!({"ada": 1, "bob": 2, "cy": 3}), json!({"di": 1, "ed": 2, "flo": 3})];
    assert_eq!(schema(&turnover), json!({"type": "object", "additionalProperties": {"type": "number"}}));
    assert_eq!(schema(&[json!({"unit": "m", "2026-01-02": 1})])["required"], json!(["unit"]));
}

#[test]
fn names_of_metrics_are_data_and_the_fields_of_a_wide_record_are_not() {
    let object = |count: usize, value: &dyn Fn(usize) -> Value| -> Value {
        let name = |index: usize| {
            format!("go_{}{}_total", char::from(b'a' + (index / 26) as u8), char::from(b'a' + (index % 26) as u8))
        };
        (0..count).map(|index| (name(index), value(index))).collect()
    };
    let is_map = |count, value: &dyn Fn(usize) -> Value| schema(&[object(count, value)]).get("properties").is_none();
    let metadata = json!([{"type": "gauge", "help": "Bytes", "unit": ""}]);
    assert!(
        is_map(168, &|_| metadata.clone()) && is_map(8, &|index| if index == 3 { json!([]) } else { metadata.clone() })
    );
    assert!(is_map(168, &|index| if index % 2 == 0 { metadata.clone() } else { json!([{"type": "counter"}]) }));
    assert!(is_map(168, &|index| if index % 20 == 0 { json!("NaN") } else { json!(1) }));
    assert!(!is_map(168, &|index| [json!("a"), json!(1), json!(true)][index % 3].clone()));
    assert!(!is_map(40, &|_| json!("a")) && !is_map(8, &|_| json!(["a"])) && !is_map(8, &|_| json!([])));
    assert!(!is_map(8, &|index| if index == 0 { metadata.clone() } else { json!([]) }));
}

#[test]
fn a_wide_a_deep_and_a_branching_value_give_a_small_schema_that_they_satisfy() {
    let word = |number: usize| number.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let wide: Value = (0..3000).map(|number| (word(number), json!(number))).collect();
    let deep = (0..120).fold(json!(1), |inner, _| json!({"inner": inner}));
    let tree = (0..13).fold(json!(1), |inner, _| json!({"left": inner, "right": inner}));
    for (value, most) in [(wide, 100), (deep, 2000), (tree, 250_000)] {
        let text = schema(std::slice::from_ref(&value)).to_string();
        assert!(text.len() < most, "{}", text.len());
        let compiled = Schema::compile(&serde_json::from_str(&text).unwrap(), Formats::Annotate).ok().unwrap();
        assert_eq!(compiled.accepts(&value), Some(true));
    }
}

#[test]
fn only_a_payload_with_no_data_is_an_error() {
    let is_error =
        |value: &Value| with_node(value, |node| payload::error(node, &json!({"id": "j1"}))).unwrap().is_some();
    for value in [
        json!({"error": "down"}),
        json!({"error": {"code": 7, "message": "down"}}),
        json!({"error": "down", "error_code": "NETWORK", "details": {"tries": 3}}),
        json!({"success": false, "message": "down", "data": null}),
        json!({"status": "error", "message": "down"}),
        json!({"error": true, "reason": "down", "status": 503}),
        json!({"errors": [{"message": "down"}], "data": null}),
        json!({"error": "not found", "id": "j1"}),
    ] {
        assert!(is_error(&value), "{value}");
    }
    for value in [
        json!({"error": null, "message": "fine"}),
        json!({"error": ""}),
        json!({"error": 0.02}),
        json!({"error": "one page failed", "rows": [1]}),
        json!({"errors": [{"line": 3}]}),
        json!({"valid": false, "error": "bad checksum"}),
        json!({"id": "j1", "status": "failed", "error": "out of memory"}),
        json!({"ok": false}),
        json!([{"error": "down"}]),
    ] {
        assert!(!is_error(&value), "{value}");
    }
}

#[test]
fn a_list_of_records_requires_no_more_than_the_same_record_alone() {
    let one = json!({"id": 1, "name": "a", "more": {"kind": "b"}});
    let full = json!({"id": 1, "name": "a", "more": {"kind": "b", "note": "c"}});
    let shape = inferred(&[one.clone(), json!([full])], &json!({}));
    assert_eq!(deviations(&shape, &json!([one])), [""; 0]);
    assert_eq!(deviations(&shape, &json!([{"id": 1, "more": {}}])), ["/0/more/kind", "/0/name"]);
    assert_eq!(schema(&[json!({"total": 0}), json!([{"id": 1}])])["items"]["required"], json!(["id"]));
}
