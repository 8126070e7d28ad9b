use proptest::prelude::*;
use serde_json::{Value, json};

use super::ArgumentGenerator;
use crate::model::Tool;
use crate::schema::arbitrary;

fn tool(name: &str, is_read_only: bool, input: &Value) -> Tool {
    let entry = json!({"name": name, "inputSchema": input, "annotations": {"readOnlyHint": is_read_only}});
    Tool::from_listing(&serde_json::value::to_raw_value(&entry).unwrap(), crate::model::Revision::V2025_11_25).unwrap()
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 128, ..crate::seeded() })]

    #[test]
    fn there_are_arguments_and_all_of_them_satisfy_their_schema(schema in arbitrary::schema(), seed in 0..3_u64) {
        let (tool, generator) = (tool("t", true, &schema), ArgumentGenerator::new(Vec::new(), seed, Default::default()));
        let guesses = generator.guesses(&tool);
        prop_assert!(!guesses.is_empty());
        let validator = jsonschema::options().should_validate_formats(false).build(&schema).unwrap();
        for arguments in guesses.iter().chain(&generator.corners(&tool, guesses.first())) {
            prop_assert!(validator.is_valid(arguments), "{arguments}");
        }
    }
}

#[test]
fn the_first_guess_is_plausible() {
    let properties = json!({
        "path": {"type": "string"},
        "when": {"type": "string", "format": "date"},
        "city": {"type": "string", "description": "A city, e.g. 'Oslo'"},
        "size": {"type": "integer", "default": 7},
        "code": {"type": "string", "examples": ["X1"]},
    });
    let schema =
        json!({"type": "object", "required": ["path", "when", "city", "size", "code"], "properties": properties});
    let wanted = json!({"path": ".", "when": "2024-01-15", "city": "Oslo", "size": 7, "code": "X1"});
    assert_eq!(ArgumentGenerator::default().guesses(&tool("list", true, &schema))[0], wanted);
}

#[test]
fn a_tool_that_writes_gets_no_path_but_a_scratch_one() {
    let tool = tool(
        "remove",
        false,
        &json!({"type": "object", "required": ["path"], "properties": {"path": {"type": "string", "default": "."}}}),
    );
    let calls =
        [ArgumentGenerator::default().guesses(&tool), ArgumentGenerator::default().corners(&tool, None)].concat();
    assert!(
        !calls.is_empty()
            && calls.iter().all(|call| call["path"].as_str().is_some_and(|path| path.ends_with("example.txt"))),
        "{calls:?}"
    );
}

#[test]
fn under_any_seed_a_switch_is_flipped_before_the_other_corners() {
    let mut properties = Value::from_iter((0..20).map(|n| (format!("text{n}"), json!({"type": "string"}))));
    properties["compact"] = json!({"type": "boolean", "default": true});
    let tool = tool("t", true, &json!({"type": "object", "properties": properties}));
    for seed in 0..6 {
        assert!(
            ArgumentGenerator::new(Vec::new(), seed, Default::default()).corners(&tool, None)[..4]
                .contains(&json!({"compact": false}))
        );
    }
}
