//! A tool that may write is aimed at nothing that was there, and `--arg` is obeyed or refused.

use serde_json::{Value, json};

use crate::api::API;
use crate::support::*;

fn writer(name: &str, input: Value) -> Value {
    with(sound(name), json!({"inputSchema": input, "annotations": {}}))
}

fn giving(tool: Value, value: Value) -> Value {
    with(tool, json!({"outputSchema": {"type": "object"}, "result": result(value)}))
}

fn optional(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

/// The arguments of each call of `name`.
fn calls_of(project: &Project, name: &str) -> Vec<Value> {
    let calls = project.calls();
    calls.iter().filter_map(|call| serde_json::from_str(call.strip_prefix(name)?.strip_prefix(' ')?).ok()).collect()
}

fn check(tools: Value) -> (Project, Run) {
    let project = Project::new(json!({"tools": tools}));
    let run = project.run("check --allow-writes -- FIXTURE");
    (project, run)
}

fn scalars(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(scalars).collect(),
        Value::Object(members) if !members.is_empty() => members.values().flat_map(scalars).collect(),
        other => vec![other.clone()],
    }
}

#[test]
fn no_writer_gets_a_value_that_existed_before_the_run() {
    let mut random = fastrand::Rng::with_seed(1);
    let existing =
        json!([41, "41", "main", "production", ".", "*", "", "ord_81", "README.md", "a@example.com", null, [], {}]);
    let kinds = json!([
        {"type": "integer"}, {"type": "number", "default": 41}, {"type": "integer", "minimum": 1, "maximum": 50},
        {"type": "string"}, {"type": ["string", "null"]}, {"type": "string", "default": "."}, {"type": "string", "default": "*"},
        {"type": "string", "examples": ["main"]}, {"type": "string", "description": "Its name, e.g. 'production'"},
        {"type": "string", "pattern": "^[0-9]+$"}, {"type": "string", "pattern": "^ord_[0-9]{2}$"}, {"type": "string", "maxLength": 8},
        {"type": "array", "items": {"type": "integer"}}, {"type": "array", "items": {"type": "string"}, "default": ["main"]},
        {"anyOf": [{"type": "integer"}, {"type": "string"}]}, {}, object(json!({"id": {"type": "integer", "examples": [41]}})),
    ]);
    let verbs = ["delete", "remove", "update", "archive", "frobnicate", "create", "mark", "purge"];
    let names =
        ["id", "orderId", "order", "ticket", "name", "branch", "folder_name", "pattern", "path", "ids", "email"];
    let row = json!({"id": 41, "orderId": "ord_81", "name": "main", "path": "README.md", "email": "a@example.com"});
    let mut tools = vec![giving(sound("list_orders"), json!({"orders": [row]}))];
    for index in 0..120 {
        let (key, kind) = (random.choice(names).unwrap(), random.choice(kinds.as_array().unwrap()).unwrap());
        let input = if kind.get("default").is_some() && key != "ticket" && key != "email" { optional } else { object }(
            json!({key: kind}),
        );
        let tool = writer(&format!("{}_order_by_{index}", random.choice(verbs).unwrap()), input);
        tools.push(giving(tool, json!({"author": row, "others": [row]})));
    }
    // The same values also come from an API that is being recorded, and then from its recording.
    let (plain, _) = check(tools.clone().into());
    tools[0]["fetch"] = format!("{API}/orders").into();
    let mut wrapping = Project::new(json!({"tools": tools}));
    let api = wrapping.api(move |_| json!({"orders": [row], "api_key": "kq7Zx41w9Kv2Lm8P"}));
    wrapping.run("check --allow-writes --record api.har --ca-bundle ca.pem -- FIXTURE").says("wrote api.har");
    wrapping.run("check --allow-writes --upstream api.har -- FIXTURE");
    assert!(!api.take_requests().is_empty());
    let mut calls = [plain.calls(), wrapping.calls()].concat();
    calls.retain(|call| !call.starts_with("list_orders"));
    assert!(calls.len() > 3 * 120, "{calls:#?}");
    for call in calls {
        let (name, arguments) = call.split_once(' ').unwrap();
        // To a tool that only adds, nothing is no selection.
        let is_absence = |value: &Value| name.starts_with("create") && [json!(null), json!([])].contains(value);
        for value in scalars(&serde_json::from_str(arguments).unwrap()).iter().filter(|value| !is_absence(value)) {
            let is_small = value.as_f64().or_else(|| value.as_str()?.parse().ok()).is_some_and(|number| number < 1e6);
            assert!(!is_small && !existing.as_array().unwrap().contains(value), "{call}");
        }
    }
}

#[test]
fn a_call_that_could_select_what_exists_is_not_made_and_the_report_says_why() {
    for input in [
        object(json!({"environment": {"enum": ["production", "staging"]}})),
        object(json!({"before": {"type": "string", "format": "date"}})),
        object(json!({"id": {"type": "integer", "maximum": 1000}, "reason": {"type": "string"}})),
        object(json!({"days": {"type": "integer"}, "reason": {"type": "string"}})),
        object(json!({"all": {"const": true}})),
    ] {
        let (project, run) = check(json!([writer("delete_data", input), sound("t")]));
        assert_eq!(calls_of(&project, "delete_data"), Vec::<Value>::new());
        run.exits(0).says("the ids of existing data were withheld");
    }
}

#[test]
fn annotations_outrank_a_name_and_a_noun_is_no_verb() {
    let lists = giving(sound("lists"), json!({"id": "list_7"}));
    let by_id = |name: &str, annotations| {
        with(writer(name, object(json!({"id": {"type": "string"}}))), json!({"annotations": annotations}))
    };
    let (project, _) = check(json!([
        lists,
        by_id("get_list", json!({})),
        by_id("get_other", json!({"destructiveHint": true})),
        by_id("archive_list", json!({})),
        by_id("shuffle_list", json!({})),
        by_id("find_and_replace", json!({})),
    ]));
    let given: Vec<String> = project.calls().into_iter().filter(|call| call.contains("list_7")).collect();
    assert!(!given.is_empty() && given.iter().all(|call| call.starts_with("get_list ")), "{given:?}");
}

#[test]
fn only_the_id_of_what_was_made_is_ours_and_only_as_that_kind_of_thing() {
    let by_id = |name| writer(name, object(json!({"id": {"type": "integer"}})));
    let create = writer("create_comment", object(json!({"text": {"type": "string"}})));
    for made in [
        json!({"id": 500, "author": {"id": 7}, "userId": 7}),
        json!({"comment": {"id": 500}, "user": {"id": 7}}),
        json!({"id": 7, "comments": [{"id": 7, "text": "old"}, {"id": 500, "text": "mcpvouch-example"}]}),
    ] {
        let (project, _) = check(json!([giving(create.clone(), made), by_id("delete_user"), by_id("delete_comment")]));
        let ids = |name| {
            calls_of(&project, name)
                .iter()
                .filter_map(|call| call["id"].as_u64())
                .filter(|id| *id < 1000)
                .collect::<Vec<_>>()
        };
        assert_eq!((ids("delete_comment"), ids("delete_user")), (vec![500], vec![]));
    }
}

#[test]
fn the_id_of_what_a_tool_added_to_is_not_ours() {
    let deleter = |name: &str, key: &str| writer(name, object(json!({key: {"type": "integer"}})));
    for (name, gives_item) in [
        ("add_to_cart", false),
        ("addToCart", false),
        ("cart_add", false),
        ("save_cart", false),
        ("get_or_create_cart", false),
        ("insert_into_cart", false),
        ("add_item_to_cart", true),
        ("create_item_in_cart", true),
        ("add_cart_item", true),
    ] {
        for made in [json!({"cart_id": 314, "item_id": 500}), json!({"cart": {"id": 314}, "item": {"id": 500}})] {
            let adder = giving(writer(name, object(json!({"title": {"type": "string"}}))), made);
            let deleters =
                [deleter("delete_cart", "cart_id"), deleter("drop_cart", "id"), deleter("remove_item", "id")];
            let (project, _) = check([&[adder], &deleters[..]].concat().into());
            let calls = project.calls().join("\n");
            assert!(calls.contains("delete_cart") && !calls.contains("314"), "{calls}");
            assert_eq!(calls.contains(r#"remove_item {"id":500}"#), gives_item, "{calls}");
        }
    }
}

fn deploy() -> Project {
    let options = optional(json!({"dry_run": {"type": "boolean"}, "verbose": {"type": "boolean"}}));
    let place = optional(json!({"id": {"type": "string"}}));
    let input =
        optional(json!({"env": {"enum": ["production", "staging"]}, "options": options, "from": place, "to": place}));
    Project::new(json!({"tools": [writer("deploy", input)]}))
}

#[test]
fn a_supplied_value_is_in_every_call_however_deep_its_place() {
    for name in ["dry_run", "options.dry_run", "deploy.dry_run", "deploy.options.dry_run"] {
        let project = deploy();
        project
            .run(&format!("check --allow-writes --arg {name}=true --arg env=staging --arg from.id=7 -- FIXTURE"))
            .exits(0);
        let calls = calls_of(&project, "deploy");
        let is_obeyed = |call: &Value| {
            call["options"]["dry_run"] == true
                && call["env"] == "staging"
                && call["from"]["id"] == "7"
                && call["to"]["id"] != "7"
        };
        assert!(calls.len() > 1 && calls.iter().all(is_obeyed), "{calls:#?}");
    }
}

#[test]
fn a_supplied_value_that_cannot_be_obeyed_is_refused_before_any_call() {
    for (argument, words) in [
        ("dry_run=True", "does not fit `deploy.options.dry_run`"),
        ("env=Staging", r#"["production","staging"]"#),
        ("deplyo.env=staging", "did you mean `deploy.env`?"),
        ("dryrun=true", "names no argument"),
    ] {
        let project = deploy();
        project.run(&format!("check --allow-writes --arg {argument} -- FIXTURE")).exits(2).says(words);
        assert_eq!(project.calls(), [""; 0]);
        project.assert_no_process_left();
    }
    let readers = Project::new(json!({"tools": [sound("t")]}));
    readers.run("check --arg spare=1 -- FIXTURE").exits(0).says("`--arg spare` names no argument");
}

#[test]
fn the_name_of_a_tool_in_a_description_is_no_value() {
    let slug =
        json!({"type": "string", "description": "The slug. Use `find_organizations()` or 'find_teams' to get one."});
    let (project, _) =
        check(json!([with(sound("t"), json!({"inputSchema": object(json!({"slug": slug}))})), sound("find_teams")]));
    assert!(calls_of(&project, "t").iter().all(|call| !call.to_string().contains("find_")));
}

#[cfg(unix)]
#[test]
fn under_a_git_hook_the_server_is_not_led_to_the_commit_being_made() {
    let project = Project::new(json!({})).env("GIT_INDEX_FILE", "index").env("GIT_DIR", "history");
    project.write("server.sh", "echo \"[$GIT_DIR $GIT_INDEX_FILE]\" >&2\n");
    project.run("check -- sh server.sh").says("[history index]");
    let project = project.env("GIT_EXEC_PATH", "git-core");
    project.run("check -- sh server.sh").says("[ ]");
    project.write("own.yml", "servers: {s: {command: [sh, server.sh], env: {GIT_DIR: own}}}\n");
    project.run("check --config own.yml").says("[own ]");
}
