use proptest::prelude::*;
use serde_json::{Value, json};

use super::{apply, names, variations};
use crate::model::{AnsweredBy, Edit, HttpExchange, ReplyEdit, Variation, VariationKind};
use crate::schema::arbitrary;
use crate::upstream::openapi::OpenApiFile;
use crate::upstream::openapi::tests::{of_schema, operation, reply_to};

fn exchange(body: &Value) -> HttpExchange {
    HttpExchange {
        request: "GET /it".into(),
        method: "GET".into(),
        url: "https://api.example.com/it".parse().unwrap(),
        answered_by: AnsweredBy::Description,
        obstacle: None,
        status: 200,
        body: Some(body.clone().into()),
        differences: Vec::new(),
        is_undescribed: false,
        placeholders: [].into(),
        changes: Vec::new(),
        mending: None,
        sent: Default::default(),
        received: Default::default(),
    }
}

fn varied(description: &OpenApiFile) -> (Value, Vec<Variation>) {
    let body = (*reply_to(description, "/it").json.unwrap()).clone();
    let operation = operation(description, "GET /it").unwrap();
    let variations = variations(&exchange(&body), operation.schema(None));
    (body, variations)
}

fn words(variations: &[Variation], kind: VariationKind) -> Vec<&str> {
    variations.iter().filter(|variation| variation.kind == kind).map(|variation| variation.words.as_str()).collect()
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 192, ..crate::seeded() })]

    #[test]
    fn every_change_alters_the_reply_and_a_described_one_conforms(schema in arbitrary::schema()) {
        let (body, variations) = varied(&of_schema("3.1.0", &schema, None));
        let validator = jsonschema::options().should_validate_formats(false).build(&schema).unwrap();
        for variation in variations.iter().filter(|variation| !matches!(variation.change.edit, Edit::Status(_))) {
            let mut changed = body.clone();
            prop_assert!(apply(&variation.change.edit, &mut changed) && changed != body, "{}", variation.words);
            prop_assert!(variation.kind != VariationKind::Described || validator.is_valid(&changed), "{changed}");
        }
    }
}

#[test]
fn each_kind_has_its_changes() {
    let text = json!({"type": "string"});
    let properties = json!({
        "id": {"type": "integer", "readOnly": true},
        "state": {"enum": ["open", "shut"]},
        "size": {"oneOf": [{"type": "integer"}, text]},
        "user": {"nullable": true, "properties": {"name": text}},
        "tags": {"type": "array", "items": text},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["state", "size", "user"]});
    let (_, variations) = varied(&of_schema("3.0.3", &schema, None));
    assert_eq!(
        words(&variations, VariationKind::Described),
        ["`/state` is \"shut\"", "`/size` is \"example\"", "`/user` is null", "`/tags` is absent"]
    );
    let likely = ["the body has a new key", "`/user` has a new key", "`/tags` is an empty list"];
    assert_eq!(
        words(&variations, VariationKind::Likely),
        [&likely[..], &["the status is 404", "the status is 500"]].concat()
    );
    let possible = words(&variations, VariationKind::Possible);
    for wanted in [
        "`/id` is absent",
        "`/user/name` is absent",
        "`/tags/*` is null",
        "`/state` is a string that its enum does not list",
    ] {
        assert!(possible.contains(&wanted), "{wanted} in {possible:?}");
    }
}

#[test]
fn a_shared_component_is_one_origin() {
    let user = json!({"$ref": "#/$defs/user"});
    let schema = json!({"properties": {"author": user, "editor": user},
        "$defs": {"user": {"properties": {"name": {"type": "string", "nullable": true}}}}});
    let (_, variations) = varied(&of_schema("3.0.3", &schema, None));
    let described = variations.iter().filter(|variation| variation.kind == VariationKind::Described);
    let origins: Vec<&str> = described.map(|variation| variation.origin.as_str()).collect();
    assert_eq!(origins, ["user.name is null"; 2]);
}

#[test]
fn without_a_description_nothing_is_described() {
    let variations = variations(&exchange(&json!([{"n": 1}, {"n": 2, "m": 3}])), None);
    assert!(words(&variations, VariationKind::Described).is_empty());
    assert!(words(&variations, VariationKind::Possible).contains(&"`/*/m` is absent"));
}

#[test]
fn a_change_names_its_requests() {
    let change = ReplyEdit { request: "GET /users/{id}".into(), edit: Edit::Status(404) };
    assert!(names(&change, "GET", "/v1/users/7"));
    assert!(!names(&change, "GET", "/v1/users/7/teams") && !names(&change, "PUT", "/users/7"));
}
