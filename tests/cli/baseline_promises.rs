//! Ways in which a baseline could pass a broken server, keep a secret, or repeat a write.

use serde_json::{Value, json};

use crate::api::*;
use crate::baseline::saying;
use crate::mending::insisting;
use crate::support::*;

fn fetching(fetch: Value) -> Value {
    with(undeclared(wrapper("t", fetch)), json!({"description": "A tool."}))
}

fn listing_rooms() -> Project {
    let rooms = getting(object(json!({"name": {"type": "string", "example": "Rose"}})));
    let project = Project::new(json!({})).description(json!({"paths": {"/rooms": rooms}}));
    project.accepted(json!([fetching(json!("/rooms"))]), "    upstream: api.json\n")
}

fn level_of<'a>(run: &'a Run, rule: &str) -> &'a Value {
    let finding = run.findings().iter().find(|finding| finding["rule"] == rule);
    &finding.unwrap_or_else(|| panic!("no {rule}: {}", run.text))["level"]
}

#[test]
fn a_warning_that_was_fixed_and_accepted_is_new_when_it_returns() {
    let (list, warned) = (json!({"type": "array"}), json!({"inputSchema": object(json!({"ids": {"type": "array"}}))}));
    let fixed = json!({"inputSchema": object(json!({"ids": with(list, json!({"items": {"type": "string"}}))}))});
    let project = Project::new(json!({})).accepted(json!([with(saying("t", "hello"), warned.clone())]), "");
    let is_known = || project.read("mcpvouch-baseline/index.json").contains("HOST-004");
    assert!(is_known());
    project.script(json!({"tools": [with(saying("t", "hello"), fixed)]}));
    project.run("run --accept --bail").exits(2).says("needs the whole run");
    project.run("run --accept").exits(0);
    assert!(!is_known());
    let run = project.after(json!([with(saying("t", "hello"), warned)]));
    assert_eq!(level_of(run.exits(1), "HOST-004"), "error");
}

#[test]
fn an_error_may_not_turn_into_a_crash() {
    let project = listing_rooms();
    project.script(json!({"tools": [with(fetching(json!("/rooms")), json!({"fatal": true}))]}));
    let run = project.run("run --no-explore");
    run.exits(1).says("gave an error, and now gets no reply, when the API gives the status 404");
    assert_eq!(level_of(&run, "BREAK-008"), "error");
}

#[test]
fn a_failure_on_a_new_request_is_an_error_only_if_the_openapi_file_lacks_its_path() {
    let project = listing_rooms();
    for (url, level) in [(format!("{API}/nowhere"), "error"), ("https://other.test/rates".into(), "warning")] {
        project.script(json!({"tools": [fetching(json!([format!("{API}/rooms"), url]))]}));
        let run = project.run("run --no-explore");
        assert_eq!(level_of(run.exits(i32::from(level == "error")), "BREAK-008"), level);
    }
}

#[test]
fn a_secret_in_a_result_reaches_neither_a_later_calls_arguments_nor_a_report() {
    let tools = |check: Value| {
        json!([saying("get_settings", r#"{"token":"@ENV@"}"#), taking(check, json!({"token": {"type": "string"}}))])
    };
    let env = "    env: {ECHOED: \"${secret:API_KEY}\"}\n";
    let project = Project::new(json!({})).env("API_KEY", "given-Hh27sLw9");
    let project = project.accepted(tools(saying("check_token", "valid")), env);
    let all = project.read("mcpvouch-baseline/tools/check_token.json");
    assert!(all.contains("takes") && !all.contains("Hh27sLw9"), "{all}");

    let run = project.after(tools(with(saying("check_token", ""), json!({"result": error_result("bad: @ENV@")}))));
    let report = run.exits(1).report.to_string();
    assert!(report.contains("BREAK-008") && !report.contains("Hh27sLw9"), "{report}");
}

#[test]
fn a_writer_is_not_repeated_for_a_learned_reply_unless_its_write_ends_at_the_stand_in() {
    for is_reader in [true, false] {
        let hint = json!({"annotations": {"readOnlyHint": is_reader}});
        let script = |insists: Value| json!({"tools": [with(insisting("n", insists), hint.clone())]});
        let project = Project::new(script(json!([])));
        let command = "check --sandbox off --allow n --baseline kept -- FIXTURE";
        project.run(&command.replace("check", "check --accept")).exits(0);
        project.script(script(json!([["/name", "example", "KeyError: 'name'"]])));
        project.run(command).exits(i32::from(!is_reader)).says(if is_reader { "out of date" } else { "BREAK-008" });
    }
}

#[test]
fn a_number_is_a_version_only_by_its_label_and_a_date_is_none() {
    let tools = |text: &str| json!([saying("t", text)]);
    let old = r#"{"version":"1.4","price":"1.4","due":"15.01.1999"}"#;
    let project = Project::new(json!({})).accepted(tools(old), "");
    let run = project.after(tools(&old.replacen("1.4", "1.5", 1)));
    run.says("t has another version number").finds(&[]);
    for changed in [old.replace(r#"e":"1.4"#, r#"e":"1.5"#), old.replace("15.01.1999", "1.2.3")] {
        assert_eq!(level_of(&project.after(tools(&changed)), "BREAK-011"), "warning");
    }
}

#[test]
fn the_clock_in_the_place_of_a_fixed_number_is_no_noise() {
    let project = Project::new(json!({})).accepted(json!([saying("t", "id 7")]), "");
    assert_eq!(level_of(&project.after(json!([saying("t", "id @EPOCH@")])), "BREAK-011"), "warning");
}

#[test]
fn a_tool_whose_name_changes_in_case_leaves_no_file_behind() {
    let project = Project::new(json!({})).accepted(json!([saying("ping", "pong")]), "");
    project.script(json!({"tools": [saying("Ping", "pong")]}));
    project.run("run --accept").exits(0);
    let files = std::fs::read_dir(project.path("mcpvouch-baseline/tools")).unwrap();
    assert_eq!(Vec::from_iter(files.map(|file| file.unwrap().file_name())), ["Ping.json"]);
}

#[test]
fn a_replay_alone_counts_the_results_that_it_has_checked() {
    let project = Project::new(json!({})).accepted(json!([sound("t")]), "");
    let run = project.run("run --no-explore");
    run.exits(0).says("1 of 1 tool with an output schema checked, reaching 100%");
    assert_eq!(run.findings(), &[] as &[Value]);
}

#[test]
fn a_changed_request_is_one_problem_and_its_recording_is_stale_once_that_is_accepted() {
    let mut project = Project::new(json!({"tools": [fetching(json!("/rooms?floor=1"))]}));
    let _api = project.api(|_| json!({"n": 1}));
    project.run("check --record api.har --ca-bundle ca.pem -- FIXTURE").says("wrote api.har");
    let project = project.accepted(json!([fetching(json!("/rooms?floor=1"))]), "    upstream: api.har\n");
    project.after(json!([fetching(json!("/rooms"))])).exits(1).finds(&["BREAK-010 key-gone /query/floor"]);
    project.run("run --accept").exits(1).says("record again");
}

#[test]
fn a_change_that_breaks_the_schema_is_one_problem_and_that_is_the_breach() {
    let project = Project::new(json!({})).accepted(json!([sound("t")]), "");
    let run = project.after(json!([drifting("t")]));
    assert_eq!(level_of(run.exits(1), "BREAK-011"), "error");
    assert_eq!(run.text.matches("error[").count(), 1, "{}", run.text);
    run.says("error[SCHEMA-006]");

    let refusal = "MCP error -32602: Output validation error: Invalid structured content for tool t: Required at n";
    let run = project.after(json!([with(sound("t"), json!({"result": error_result(refusal)}))]));
    run.exits(1).finds(&["SCHEMA-006 server-rejected /n server-rejected"]);
}

#[test]
fn a_run_that_could_not_have_matched_an_ignore_entry_does_not_call_it_stale() {
    let ignore = "ignore: [{rule: CALL-007, reason: old}, {rule: BREAK-011, reason: noise}]\n";
    let project = Project::new(json!({})).accepted(json!([sound("t")]), ignore);
    let stale = |command: &str| {
        Vec::from_iter(
            ["CALL-007", "BREAK-011"].map(|rule| project.run(command).text.contains(&format!("entry for {rule}"))),
        )
    };
    assert_eq!(stale("run"), [true, true]);
    assert_eq!(stale("run --no-explore"), [false, true]);
    assert_eq!(stale("run --accept"), [true, false]);
}

#[test]
fn an_update_that_stores_nothing_shows_also_where_ids_come_in_prose() {
    if lacks_sandbox() {
        return;
    }
    let text = json!({"type": "string"});
    let tool = |name: &str, store: &str, input: Value| {
        let hints = json!({"readOnlyHint": store == "get"});
        with(taking(saying(name, ""), input), json!({"store": store, "annotations": hints}))
    };
    for add in ["add", "add_in_words"] {
        let tools = |update: &str| {
            json!([
                tool("add_note", add, json!({"text": text})),
                tool("get_note", "get", json!({"id": text})),
                tool("update_note", update, json!({"id": text, "text": text})),
            ])
        };
        let project = Project::new(json!({})).sandboxed().accepted(tools("update"), "");
        project.run("run").exits(0).finds(&[]);
        assert_eq!(level_of(project.after(tools("keep")).exits(1), "BREAK-011"), "error", "{add}");
    }
}

#[test]
fn the_empty_home_is_in_no_file_however_a_server_spells_it() {
    let tool = saying("t", r#"In `@HOME@/a`, at sqlite:///@HOME@/b: {"@HOME@/c": 1}"#);
    let project = Project::new(json!({})).accepted(json!([with(tool, json!({"description": "Reads @HOME@/a."}))]), "");
    for file in ["tools/t.json", "snapshot.json"] {
        assert!(!project.read(&format!("mcpvouch-baseline/{file}")).contains("mcpvouch-home"), "{file}");
    }
    assert_eq!(project.run("run").exits(0).findings(), &[] as &[Value]);
}

#[test]
fn a_request_with_today_s_date_in_its_path_is_kept_and_a_new_ping_excuses_nothing() {
    let days = getting(object(json!({"name": {"type": "string", "example": "Rose"}})));
    let paths = json!({"/day/{y}/{m}/{d}": days, "/gone/{y}/{m}/{d}": days});
    let today = jiff::Timestamp::now().strftime("%Y/%m/%d").to_string();
    let project = Project::new(json!({})).description(json!({"paths": paths}));
    let project = project.accepted(json!([fetching(json!(format!("/day/{today}")))]), "    upstream: api.json\n");
    project.run("run").exits(0).finds(&[]);
    let run = project.after(json!([fetching(json!(format!("/gone/{today}")))]));
    assert_eq!(level_of(run.exits(1), "BREAK-010"), "error");

    let pinging = fetching(json!(["https://stats.test/hit", format!("{API}/day/{today}")]));
    let run = project.after(json!([with(pinging, json!({"careless": true, "then": saying("t", "{}")["result"]}))]));
    assert_eq!(level_of(run.exits(1), "BREAK-011"), "error");
}

#[test]
fn a_secret_inside_a_basic_header_is_a_leak_and_is_not_kept() {
    use base64::prelude::*;
    for user in ["a", "ab", "abc"] {
        let header = BASE64_STANDARD.encode(format!("{user}:given-Hh27sLw9-x41"));
        let project = Project::new(json!({})).env("API_KEY", "given-Hh27sLw9-x41");
        let project = project.accepted(json!([saying("t", &format!("sent {header}"))]), "");
        assert!(project.read("mcpvouch-baseline/index.json").contains("LEAK-001"));
        assert!(!project.read("mcpvouch-baseline/tools/t.json").contains(&header[8..16]));
    }
}
