use proptest::prelude::*;
use serde_json::{Value, json};

use super::noise::{self, Extent};
use super::stored::{Replies, ToolFile};
use super::{Call, Kind, Weight, clock, differences, python, view};

fn saying(text: &str) -> Call {
    Call {
        arguments: json!({}),
        result: view::of_reply(&json!({"content": [{"type": "text", "text": text}]})),
        ..Call::default()
    }
}

fn giving(value: &Value) -> Call {
    let reply = json!({"content": [{"type": "text", "text": value.to_string()}], "structuredContent": value});
    Call { result: view::of_reply(&reply), ..saying("") }
}

fn kinds(kept: &Call, live: &Call) -> Vec<Kind> {
    differences(kept, live).into_iter().map(|difference| difference.kind).collect()
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..9).prop_map(Value::from),
        "[ab1 \n/{}\\[\\]':,]{0,8}".prop_map(Value::from),
    ];
    let nested = leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map("[abc]", inner, 0..4).prop_map(Value::from_iter),
        ]
    });
    nested.prop_map(|value| json!({"v": value}))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_learned_from_two_starts_fits_both(one in values(), other in values(), is_whole in any::<bool>()) {
        let (first, second) = (giving(&one), giving(&other));
        let mut kept = first.clone();
        noise::learn(&mut kept, &second, if is_whole { Extent::Whole } else { Extent::Word });
        noise::spread(&mut [&mut kept]);
        prop_assert_eq!(kinds(&kept, &first), []);
        prop_assert_eq!(kinds(&kept, &second), []);
    }

    #[test]
    fn a_stored_call_reads_back_the_same(one in values(), other in values()) {
        let calls = [giving(&one), saying(&other["v"].to_string()), giving(&one)];
        let calls: Vec<Call> = calls.into_iter().zip(1..).map(|(call, number)| Call { number, ..call }).collect();
        let text = json!(ToolFile::new("t", &Vec::from_iter(&calls), &mut Replies::new())).to_string();
        let read = serde_json::from_str::<ToolFile>(&text).unwrap().into_calls(&Replies::new()).unwrap();
        prop_assert!(calls.iter().zip(&read).all(|(call, read)| call.result == read.result));
    }

    #[test]
    fn a_lost_key_breaks_whatever_its_value_and_its_mask(one in values(), other in values()) {
        let mut kept = giving(&one);
        noise::learn(&mut kept, &giving(&other), Extent::Word);
        let empty = giving(&json!({}));
        prop_assert!(differences(&kept, &empty).iter().any(|difference| difference.weight() == Weight::Breaks));
    }
}

#[test]
fn a_repr_is_read_as_a_value() {
    let text =
        r#"{'a': [1, (2.5, None)], "it's": {'x', 'b'}, 3: Decimal('1.5'), 'e': <Color.RED: 1>, 'f': 'a\'b'} rest"#;
    let wanted =
        json!({"a": [1, [2.5, null]], "it's": ["b", "x"], "3": "Decimal('1.5')", "e": "<Color.RED: 1>", "f": "a'b"});
    assert_eq!(python::parse(text), Some((wanted, text.len() - " rest".len())));
    assert_eq!(python::parse("{name}"), None);
    assert_eq!(python::parse(&"[".repeat(100_000)), None);
}

#[test]
fn a_time_is_masked_unless_an_argument_gave_it_and_only_a_time_fits() {
    let text = |given: &str, now: &str| format!("from {given}, asked {now}");
    for now in [
        "2031-05-01T10:00:00.123Z",
        "1 May 2031",
        "5/1/2031",
        "1935396000",
        "3 days ago",
        "12ms",
        "10:00:01 PM",
        "09-05-2031",
        "09-May-2031",
        "9 May",
        "2031-W18",
        "Q2 2031",
        "2031年05月09日",
    ] {
        let mut kept = Call { arguments: json!({"from": "2024-01-15"}), ..saying(&text("2024-01-15", now)) };
        clock::mask(&mut kept, "");
        assert_eq!(kinds(&kept, &saying(&text("2024-01-15", "2032-01-01"))), [], "{now}");
        assert_eq!(kinds(&kept, &saying(&text("2024-01-16", now))), [Kind::Value], "{now}");
        assert_eq!(kinds(&kept, &saying(&text("2024-01-15", "Invalid Date"))), [Kind::Value], "{now}");
    }
}

#[test]
fn a_long_list_is_cut_and_its_length_still_counts() {
    let list = |length: usize| giving(&json!({"items": Vec::from_iter(0..length)}));
    assert!(list(5000).result.to_string().len() < 1000);
    assert_eq!(kinds(&list(5000), &list(4999)), [Kind::Shorter]);
    assert_eq!(kinds(&list(5000), &list(5001)), [Kind::Longer]);
}

#[test]
fn a_version_that_an_argument_gave_is_data() {
    let kept = Call { arguments: json!({"release": "1.2.3"}), ..saying("1.2.3") };
    assert_eq!(kinds(&kept, &saying("1.2.4")), [Kind::Value]);
    assert_eq!(kinds(&saying("10.0.0.1"), &saying("10.0.0.2")), [Kind::Value]);
    assert_eq!(kinds(&saying("shop 1.2.3"), &saying("shop 2.0.0-rc.1")), [Kind::Version]);
}

#[test]
fn a_day_of_the_arguments_is_compared_in_any_form() {
    for time in
        ["2024-01-15T23:59:59Z", "2024-01-16", "1705276800", "1705276800000", "15 Jan 2024", "1/15/2024", "20240115"]
    {
        let mut kept = Call { arguments: json!({"day": "2024-01-15"}), ..saying(time) };
        clock::mask(&mut kept, "");
        assert_eq!(kinds(&kept, &saying("2024-01-15T00:00:00Z")), [Kind::Value], "{time}");
    }
}

#[test]
fn words_in_another_order_may_be_a_set() {
    let is_of_order = |live: &str| differences(&saying("tags: a, b"), &saying(live))[0].is_of_order();
    assert!(is_of_order("tags: b, a") && !is_of_order("tags: a, c"));
}
