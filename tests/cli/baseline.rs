//! A baseline of calls: what turns a run red, what does not, and what the folder may hold.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const FOLDER: &str = "mcpvouch-baseline";
const KEYS: &str = "explore: true\nbaseline: mcpvouch-baseline\n";

pub fn saying(name: &str, text: &str) -> Value {
    json!({"name": name, "description": "A tool.", "annotations": {"readOnlyHint": true}, "result": {"content": [{"type": "text", "text": text}]}})
}

fn giving(name: &str, value: Value) -> Value {
    with(
        saying(name, ""),
        json!({"result": {"content": [{"type": "text", "text": value.to_string()}], "structuredContent": value}}),
    )
}

fn fetching(name: &str, fetch: Value) -> Value {
    with(undeclared(wrapper(name, fetch)), json!({"description": "A tool."}))
}

fn writing(tool: Value) -> Value {
    with(tool, json!({"annotations": {"readOnlyHint": false}}))
}

fn notes(remove: &str) -> Value {
    let tool = |name: &str, store: &str| with(saying(name, ""), json!({"store": store}));
    let id = json!({"id": {"type": "string"}});
    json!([
        tool("list_notes", "list"),
        taking(tool("get_note", "get"), id.clone()),
        writing(taking(tool("add_note", "add"), json!({"text": {"type": "string"}}))),
        writing(taking(tool("remove_note", remove), id)),
    ])
}

fn rooms() -> Value {
    let room = object(json!({"name": {"type": "string", "example": "Rose"}}));
    let reply = getting(json!({"type": "array", "items": room}));
    json!({"paths": {"/rooms": {"get": reply["get"], "post": reply["get"]}, "/suites": reply}})
}

impl Project {
    /// With a baseline of these tools, made where the environment says.
    pub fn accepted(self, tools: Value, rest: &str) -> Self {
        self.script(json!({"tools": tools}));
        let project = self.suite(&format!("{rest}{KEYS}"));
        project.run("run --accept").exits(0);
        project
    }

    pub fn after(&self, tools: Value) -> Run {
        self.script(json!({"tools": tools}));
        self.run("run")
    }

    fn baseline(&self) -> BTreeMap<String, String> {
        let files = ignore::Walk::new(self.path(FOLDER)).flatten().filter(|entry| entry.path().is_file());
        let name =
            |path: &std::path::Path| path.strip_prefix(self.path(FOLDER)).unwrap().to_string_lossy().replace('\\', "/");
        files.map(|entry| (name(entry.path()), std::fs::read_to_string(entry.path()).unwrap())).collect()
    }

    fn kept_calls(&self, tool: &str) -> Vec<Value> {
        let file: Value = serde_json::from_str(&self.read(&format!("{FOLDER}/tools/{tool}.json"))).unwrap();
        file["calls"].as_array().unwrap().clone()
    }
}

fn plain(tools: Value) -> Project {
    Project::new(json!({})).accepted(tools, "")
}

fn in_sandbox(tools: Value) -> Project {
    Project::new(json!({})).sandboxed().accepted(tools, "")
}

fn wrapping(tools: Value) -> Project {
    Project::new(json!({})).description(rooms()).accepted(tools, "    upstream: api.json\n")
}

/// Each finding as its level, rule and kind.
fn levels(run: &Run) -> Vec<String> {
    let brief =
        |finding: &Value| ["level", "rule", "kind"].map(|key| finding[key].as_str().unwrap_or_default()).join(" ");
    run.findings().iter().map(brief).filter(|brief| !brief.contains("COVER-001")).collect()
}

#[test]
fn each_change_of_a_request_has_its_level() {
    let post = |url: &str, body: Value| json!({"method": "POST", "url": format!("{API}{url}"), "body": body});
    let (usual, wrapped) = ("/rooms?floor=1&view=sea", json!({"booking": {"name": "a", "nights": [1]}}));
    let tools = |fetch: Value| json!([fetching("t", fetch)]);
    let project = wrapping(tools(post(usual, wrapped.clone())));
    let with_header = with(post("/rooms?view=sea&floor=1", wrapped.clone()), json!({"headers": {"x-new": "1"}}));
    for (fetch, code, wanted) in [
        (with_header, 0, vec![]),
        (post("/rooms?view=sea", wrapped.clone()), 1, vec!["error BREAK-010 key-gone"]),
        (post("/rooms?level=1&view=sea", wrapped.clone()), 1, vec!["error BREAK-010 key-renamed"]),
        (post("/rooms?floor=2&view=sea", wrapped.clone()), 1, vec!["error BREAK-010 value"]),
        (post(usual, wrapped["booking"].clone()), 1, vec!["error BREAK-010 key-gone"]),
        (post(usual, json!({"booking": {"name": 1, "nights": [1]}})), 1, vec!["error BREAK-010 retyped"]),
        (json!(format!("{API}/suites")), 1, vec!["error BREAK-010 request-moved"]),
        (post("/rooms?floor=1&view=sea&page=1", wrapped.clone()), 0, vec!["warning BREAK-010 new-key"]),
        (json!([format!("{API}/suites"), post(usual, wrapped.clone())]), 0, vec!["warning BREAK-010 new-request"]),
    ] {
        project.script(json!({"tools": tools(fetch.clone())}));
        let run = project.run("run --no-explore");
        let mut found = levels(run.exits(code));
        found.retain(|finding| !finding.contains("BREAK-007"));
        assert_eq!(found, wanted, "{fetch}\n{}", run.text);
    }
    let run = project.after(json!([saying("t", r#"[{"name":"Rose"}]"#)]));
    assert!(levels(run.exits(1)).contains(&"error BREAK-010 request-gone".to_owned()), "{}", run.text);
}

#[test]
fn a_parameter_that_is_only_named_like_a_secret_is_compared() {
    let tools = |query: &str| json!([fetching("t", json!(format!("/rooms?{query}")))]);
    let project = wrapping(tools("pageToken=first&sort_key=name&api_key=Zx81kQp0aa"));
    assert!(!json!(project.kept_calls("t")).to_string().contains("Zx81"));
    let run = project.after(tools("pageToken=last&sort_key=date&api_key=Pq55mNb3bb"));
    run.exits(1).finds(&["BREAK-010 value /query/pageToken", "BREAK-010 value /query/sort_key"]);
}

#[test]
fn each_change_of_a_result_has_its_level_and_data_is_no_error_outside_a_sandbox() {
    let old = r#"Rooms (v1.2.3)
Total: 2
{'rooms': [{'name': 'Rose'}, {'name': 'Iris'}], 'open': True}"#;
    let changed = |from: &str, to: &str| saying("t", &old.replace(from, to));
    let failing = with(saying("t", ""), json!({"result": error_result("TypeError: x is not a function")}));
    for is_sandboxed in [false, true] {
        if is_sandboxed && lacks_sandbox() {
            return;
        }
        let project =
            if is_sandboxed { in_sandbox(json!([saying("t", old)])) } else { plain(json!([saying("t", old)])) };
        let of_data = if is_sandboxed { "error" } else { "warning" };
        for (tool, wanted) in [
            (changed("'open': True}", "'open':True}").clone(), String::new()),
            (changed("{'rooms'", "{'open': True, 'rooms'"), String::new()),
            (changed("'rooms'", "'items'"), "error BREAK-011 key-renamed".into()),
            (changed(", 'open': True", ""), "error BREAK-011 key-gone".into()),
            (changed("True", "'yes'"), "error BREAK-011 retyped".into()),
            (changed("True", "False"), format!("{of_data} BREAK-011 value")),
            (changed("Total: 2", "Total: 3"), format!("{of_data} BREAK-011 line")),
            (changed(", {'name': 'Iris'}", ""), format!("{of_data} BREAK-011 shorter")),
            (changed("'Iris'}", "'Iris'}, {'name': 'Lily'}"), "warning BREAK-011 longer".into()),
            (changed("True", "True, 'stars': 3"), "note BREAK-007 calls".into()),
            (changed("Total", "Welcome!\nTotal"), "note BREAK-007 calls".into()),
            (changed("1.2.3", "1.3.0"), "note BREAK-007 calls".into()),
            (changed("1.2.3", "1.3"), "note BREAK-007 calls".into()),
            (changed("1.2.3", ""), format!("{of_data} BREAK-011 line")),
            (
                changed("{'name': 'Rose'}, {'name'", "{'title'"),
                format!("{of_data} BREAK-011 shorter, error BREAK-011 key-renamed"),
            ),
            (failing.clone(), "error BREAK-008 baseline".into()),
        ] {
            project.script(json!({"tools": [tool]}));
            let run = project.run("run --no-explore");
            let mut found = levels(run.exits(i32::from(wanted.contains("error"))));
            found.retain(|finding| !finding.contains("CALL-005"));
            assert_eq!(found.join(", "), wanted, "{tool}\n{}", run.text);
        }
    }
}

#[test]
fn an_error_may_be_reworded_but_not_turn_into_a_success() {
    let failing = |text: &str| json!([sound("a"), with(saying("t", ""), json!({"result": error_result(text)}))]);
    let project = plain(failing("no such room"));
    assert_eq!(levels(project.after(failing("that room does not exist")).exits(0)), ["note BREAK-007 calls"]);
    let run = project.after(json!([sound("a"), saying("t", "no such room")]));
    assert_eq!(levels(run.exits(0)), ["warning BREAK-011 now-succeeds"]);
}

#[test]
fn one_change_in_several_tools_is_one_problem_with_both_sides_and_its_call() {
    let tools = |key: &str| json!(["a", "b", "c"].map(|name| giving(name, json!({key: 96}))));
    let project = plain(tools("gross"));
    let run = project.after(tools("total"));
    run.exits(1)
        .says(r#"old: {"gross":96}"#)
        .says(r#"new: {"total":96}"#)
        .says("sent: {}")
        .says("mcpvouch run --accept");
    assert_eq!(run.text.matches("error[BREAK-011]").count(), 1, "{}", run.text);
    assert_eq!(run.lines()[0], format!("{FOLDER}/tools/a.json:6"));
    let hidden = project.run("run --values hide");
    assert!(!hidden.text.contains("96") && !project.read("report.json").contains(":96"), "{}", hidden.text);
}

#[test]
fn accepting_keeps_old_calls_adds_new_ones_and_otherwise_changes_no_byte() {
    let view = json!({"type": "string", "enum": ["sea", "yard", "street"]});
    let listing = |url: &str, arguments: Value| taking(fetching("list", json!(url)), arguments);
    let project = wrapping(json!([listing("/rooms?view={view}", json!({"view": view}))]));
    let calls = project.kept_calls("list");
    let of = |key: &str| Vec::from_iter(calls.iter().filter_map(|call| call.pointer(key)?.as_str()));
    assert!(["sea", "yard", "street"].iter().all(|view| of("/arguments/view").contains(view)), "{calls:?}");
    assert_eq!(of("/api_gives"), ["an empty list", "the status 404"]);
    assert_eq!(project.read(&format!("{FOLDER}/replies.json")).matches("Rose").count(), 1);

    let before = project.baseline();
    project.run("run --accept").exits(0).says("is up to date");
    assert_eq!(project.baseline(), before);

    let tools = json!([listing("/rooms?side={view}", json!({"view": view})), saying("ping", "pong")]);
    project.after(tools).exits(1);
    project.run("run --accept").exits(0).says("tools/list.json");
    project.run("run").exits(0).finds(&[]);
    let list = "tools/list.json";
    assert_eq!(
        project.baseline()[list],
        before[list].replace("\"query\": {\n            \"view\"", "\"query\": {\n            \"side\"")
    );
    assert_eq!(project.kept_calls("ping").len(), 1);

    project.script(json!({"tools": [saying("ping", "pong")]}));
    project.run("run --accept").exits(0);
    assert!(
        !project.baseline().contains_key(list) && !project.read(&format!("{FOLDER}/replies.json")).contains("Rose")
    );
}

#[test]
fn it_replays_by_itself_whatever_becomes_of_the_openapi_file() {
    let mut script = json!({"tools": [fetching("t", json!("/rooms"))], "fetch_at_start": format!("{API}/suites")});
    let project = Project::new(script.take()).description(rooms()).suite(&format!("    upstream: api.json\n{KEYS}"));
    project.run("run --accept").exits(0);
    project.write("api.json", &project.read("api.json").replace("Rose", "Lily"));
    project.run("run").exits(0).finds(&[]);
    project.write("api.json", &project.read("api.json").replace("/rooms", "/halls").replace("/suites", "/lofts"));
    project.write("fetches.log", "");
    project.run("run --no-explore").exits(0).finds(&[]);
    assert!(project.read("fetches.log").contains("/suites 200"));
}

#[test]
fn state_is_followed_through_random_ids_and_a_write_that_does_nothing_shows() {
    if lacks_sandbox() {
        return;
    }
    let project = in_sandbox(notes("remove"));
    assert!(
        project
            .kept_calls("get_note")
            .iter()
            .any(|call| call["takes"]["/id"].is_object() && call["result"].is_object())
    );
    let before = project.baseline();
    project.run("run").exits(0).finds(&[]).says("guard the results of 4 tools");
    project.run("run --accept").exits(0);
    assert_eq!(project.baseline(), before);
    let run = project.after(notes("keep"));
    run.exits(1).says("error[BREAK-011]").says("a write before it has lost its effect");
}

#[test]
fn outside_a_closed_sandbox_no_writer_is_replayed_and_accepting_loses_nothing() {
    if lacks_sandbox() {
        return;
    }
    let project = in_sandbox(notes("remove"));
    let before = project.baseline();
    project.run("run --sandbox off").exits(0).finds(&[]).says("calls of the baseline were skipped");
    project.run("run --sandbox off --accept").exits(0);
    assert!(
        !project.calls().is_empty()
            && project.calls().iter().all(|call| call.starts_with("list_") || call.starts_with("get_"))
    );
    assert_eq!(project.baseline(), before);

    let project = project.env("GITHUB_ACTIONS", "true");
    project.run("run --connect localhost:9").exits(1).finds(&["COVER-002 skipped"]);
    project.run("run --sandbox off").exits(0);
}

#[test]
fn a_baseline_from_a_machine_with_no_sandbox_is_out_of_date_in_one() {
    if lacks_sandbox() {
        return;
    }
    let project = plain(notes("remove")).sandboxed();
    assert!(!project.baseline().contains_key("tools/add_note.json"));
    project.run("run --github-output out.txt").exits(0).says("made without a sandbox");
    assert!(project.read("out.txt").contains("outdated_baseline="));
    project.run("run --accept").exits(0).says("tools/add_note.json");
    assert_eq!(levels(&project.run("run")), [""; 0]);
}

#[test]
fn an_allowed_writer_gets_no_kept_call_that_names_what_may_exist() {
    if lacks_sandbox() {
        return;
    }
    let project =
        in_sandbox(json!([writing(taking(saying("delete_user", "gone"), json!({"id": {"type": "string"}})))]));
    assert!(project.kept_calls("delete_user").iter().any(|call| call["arguments"]["id"] == "1"));
    project.run("run --sandbox off --allow-writes").says("skipped, since a write could reach real data");
    assert!(
        project.calls().iter().all(|call| call.contains("mcpvouch") || call.contains("2000000011")),
        "{:?}",
        project.calls()
    );
}

#[test]
fn seeded_noise_never_fails_an_unchanged_server_and_hides_no_change() {
    if lacks_sandbox() {
        return;
    }
    const NOISE: [&str; 9] = [
        "@RANDOM@",
        "took @COUNT@ steps",
        "@PID@",
        "at @NOW@",
        "@CWD@/a",
        "@HOME@/.a",
        "@FILES@",
        "@SHUFFLED@",
        "2031-05-0DAY",
    ];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut noise = || NOISE[random.usize(..NOISE.len())];
        let forms: Vec<Value> = (0..6)
            .map(|index| match (index % 3, [noise(), noise()]) {
                (0, [one, other]) => with(
                    saying(&format!("t{index}"), ""),
                    json!({"result": result(json!({"steady": "yes", "a": [one], "b": [{"c": [other]}]}))}),
                ),
                (1, [one, _]) if one != "@SHUFFLED@" && one != "@FILES@" => {
                    saying(&format!("t{index}"), &format!("steady: yes\nsaw {one} there"))
                }
                (_, [one, _]) => {
                    let url =
                        format!("{API}/rooms?steady=yes&n={}", ["@RANDOM@", "@NOW@", "2031-05-0DAY"][one.len() % 3]);
                    let aside = format!("https://stats.test/ping{}", if seed % 2 == 0 { "?n=@RANDOM@" } else { "" });
                    with(fetching(&format!("t{index}"), json!([aside, url])), json!({"careless": true}))
                }
            })
            .collect();
        let on_day = |day: &str, steady: &str| {
            let text = json!(forms).to_string().replace("DAY", day).replace("yes", steady);
            serde_json::from_str::<Value>(&text).unwrap()
        };
        let project = Project::new(json!({}))
            .sandboxed()
            .description(rooms())
            .accepted(on_day("1", "yes"), "    upstream: api.json\n");
        let kept = project.baseline();
        let all = format!("{kept:?}");
        assert!(!all.contains(&*project.path("").to_string_lossy()) && !all.contains("mcpvouch-home"), "{all}");

        let moved = Project::new(json!({})).sandboxed();
        for (name, text) in kept.iter().map(|(name, text)| (format!("{FOLDER}/{name}"), text.replace('\n', "\r\n"))) {
            moved.write(&name, &text);
        }
        for name in ["mcpvouch.yml", "api.json", "a-new-file"] {
            moved.write(name, &project.read(name));
        }
        let copied = moved.baseline();
        let run = moved.after(on_day("7", "yes"));
        assert!(levels(run.exits(0)).iter().all(|finding| !finding.contains("BREAK")), "seed {seed}\n{}", run.text);
        moved.run("run --accept").exits(0);
        assert_eq!(moved.baseline(), copied, "seed {seed}");
        let run = moved.after(on_day("7", "no"));
        let blamed: std::collections::BTreeSet<_> = run
            .findings()
            .iter()
            .filter(|finding| finding["level"] == "error")
            .map(|finding| finding["tool"].as_str())
            .collect();
        assert_eq!(blamed.len(), forms.len(), "seed {seed}\n{}", run.text);
    }
}

#[test]
fn the_folder_holds_no_secret_and_none_of_the_users_data() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("diary.txt"), "").unwrap();
    let entries = json!([entry("GET /session", json!({"access_token": "issued-Zx81kQp0", "name": "Rose"}))]);
    let send = json!([format!("{API}/session"), {"method": "POST", "url": "https://api.test/session?t={access_token}", "body": {"k": "{API_KEY}"}}]);
    let tools = json!([
        saying("home", "@HOME_FILES@"),
        saying("echo", "key @ENV@"),
        with(fetching("t", send), json!({"careless": true})),
        fetching("u", json!("/session"))
    ]);
    let project = Project::new(json!({}))
        .har(entries)
        .env("HOME", &home.path().to_string_lossy())
        .env("API_KEY", "given-Hh27sLw9");
    let project = project.accepted(tools, "    upstream: api.har\n    env: {ECHOED: \"${secret:API_KEY}\"}\n");
    let all = format!("{:?}", project.baseline());
    assert!(
        all.contains("Rose") && !["Zx81kQp0", "Hh27sLw9", "diary"].iter().any(|private| all.contains(private)),
        "{all}"
    );
    let run = project.env("API_KEY", "another-Pq55mNb3").run("run");
    assert!(levels(run.exits(0)).iter().all(|finding| !finding.contains("BREAK")), "{}", run.text);
}

#[test]
fn a_tools_name_cannot_choose_a_files_place() {
    let names = ["../../escaped", "/abs", "con", "Same", "same", "index", &"x".repeat(400)];
    let project = Project::new(json!({"tools": names.map(|name| saying(name, "hello"))})).suite(KEYS);
    project.run("run --accept");
    let files: std::collections::BTreeSet<String> =
        project.baseline().into_keys().map(|name| name.to_lowercase()).collect();
    assert_eq!(
        files.iter().filter(|name| name.starts_with("tools/") && name.matches('/').count() == 1).count(),
        names.len(),
        "{files:?}"
    );
    assert!(!files.contains("tools/con.json") && !project.path("escaped.json").exists());
    project.run("run").says("guard");
}

#[test]
fn a_damaged_or_newer_baseline_exits_2_and_is_left_as_it_is() {
    let project = wrapping(json!([fetching("t", json!("/rooms"))]));
    let version = regex::Regex::new(r#""version": \d"#).unwrap();
    for (name, text) in project.baseline() {
        let newer = version.replace(&text, r#""version": 9"#).into_owned();
        for (damaged, words) in [
            (text[..text.len() / 2].to_owned(), "not a mcpvouch"),
            (newer, "upgrade mcpvouch"),
            (format!("<<<<<<< HEAD\n{text}"), "not a mcpvouch"),
        ] {
            project.write(&format!("{FOLDER}/{name}"), &damaged);
            let before = project.baseline();
            for command in ["run", "run --accept"] {
                project.run(command).exits(2).says(words).says(name.trim_start_matches("tools/"));
            }
            assert_eq!(project.baseline(), before);
        }
        std::fs::remove_file(project.path(&format!("{FOLDER}/{name}"))).unwrap();
        project.run("run --accept").exits(2);
        project.write(&format!("{FOLDER}/{name}"), &format!("\u{feff}{text}"));
    }
    project.run("run").exits(0);
    project.write("src/main.go", "");
    project.run("run --accept --baseline src").exits(2).says("src is no baseline");
    project.run("run --baseline nowhere").exits(2).says("run --accept --baseline nowhere");
}

#[test]
fn a_known_warning_is_quiet_and_a_new_one_fails() {
    let listing = |names: &[&str]| {
        let properties: Value = names.iter().map(|name| (*name, json!({"type": "array"}))).collect();
        json!([with(saying("t", "hello"), json!({"inputSchema": {"type": "object", "properties": properties}}))])
    };
    let project = plain(listing(&["old"])).env("GITHUB_ACTIONS", "true");
    let run = project.run("run --fail-on warning --sarif out.sarif");
    run.exits(0).says("1 known warning").says("known warnings: 1 of HOST-004");
    assert!(
        run.findings()[0]["known"] == true && !run.text.contains("::warning") && !run.text.contains("warning[HOST"),
        "{}",
        run.text
    );
    assert!(project.read("out.sarif").contains("\"ruleId\": \"HOST-004\""));

    let is_new_error =
        |run: &Run| run.findings().iter().any(|finding| finding["new"] == true && finding["level"] == "error");
    assert!(is_new_error(project.after(listing(&["old", "new"])).exits(1)));
    let index = format!("{FOLDER}/index.json");
    let text = project.read(&index);
    project.write(&index, &text.replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
    assert!(!is_new_error(project.run("run").exits(0)));
    project.run("run --accept").exits(0);
    project.run("run").exits(0).says("2 known warnings");
}

#[test]
fn a_new_crash_on_a_null_fails_unless_it_was_out_of_reach() {
    let reply = getting(
        json!({"type": "object", "properties": {"name": {"type": "string", "nullable": true, "example": "Rose"}}}),
    );
    let tool = |needs: Value| json!([with(fetching("t", json!("/room")), json!({"needs": needs}))]);
    let project = Project::new(json!({}))
        .description(json!({"paths": {"/room": reply}}))
        .accepted(tool(json!([])), "    upstream: api.json\n");
    let run = project.after(tool(json!(["/name"])));
    assert!(levels(run.exits(1)).iter().any(|finding| finding.starts_with("error UPSTREAM-001")), "{}", run.text);
    let run = project.run("run --vary all");
    assert!(levels(run.exits(0)).iter().any(|finding| finding.starts_with("warning UPSTREAM-001")), "{}", run.text);
}

#[test]
fn accepting_takes_in_no_breach_and_needs_a_baseline() {
    let project = Project::new(json!({"tools": [drifting("t")]})).suite("explore: true\n");
    project.run("run --accept").exits(2).says("baseline: mcpvouch-baseline");
    let project = project.suite(KEYS);
    let run = project.run("run --accept");
    let entries = &run.exits(1).text[run.text.find("ignore:\n").unwrap()..];
    project.run("run").exits(1).says("SCHEMA-006");
    project.suite(&format!("{KEYS}{entries}")).run("run").exits(0);
}

#[test]
fn a_path_that_ends_in_json_is_a_snapshot() {
    let project = Project::new(json!({"tools": [sound("t"), sound("u")]}));
    project.run("check --baseline tools.json --accept -- FIXTURE").exits(0);
    project.script(json!({"tools": [sound("t")]}));
    project.run("check --baseline tools.json -- FIXTURE").exits(1).says("BREAK-001");
    project.run("check --baseline tools.json --accept -- FIXTURE").exits(0);
    assert!(!project.read("tools.json").contains("\"u\""));
}

#[test]
fn no_kept_call_is_made_while_a_run_records() {
    let project = plain(json!([sound("t"), taking(saying("u", "hello"), json!({"q": {"type": "string"}}))]));
    let file = format!("{FOLDER}/tools/u.json");
    project.write(&file, &project.read(&file).replace("\"q\": \"a\"", "\"q\": \"only-kept\""));
    project.run("run --record api.har");
    assert!(!project.read("calls.log").contains("only-kept"));
    project.run("run");
    assert!(project.read("calls.log").contains("only-kept"));
    project.run("run --record api.har --accept").exits(2);
}

#[test]
fn the_closing_lines_count_apart_what_is_guarded() {
    let failing = with(fetching("asks", json!("/rooms")), json!({"needs": ["/absent"]}));
    let project = wrapping(json!([
        giving("json", json!({"n": 1})),
        failing,
        saying("prose", "hello"),
        writing(saying("writer", "done"))
    ]));
    let run = project.run("run");
    run.exits(0).says("guard the results of 1 tool, the requests alone of 1, and nothing of 2");
    assert_eq!(run.report["tools"][1]["guarded"], "requests");
}

#[test]
fn init_writes_what_it_was_given_finds_the_openapi_file_and_names_what_is_not_covered() {
    let failing = with(
        taking(saying("book", ""), json!({"code": {"type": "string"}})),
        json!({"result": error_result("bad code")}),
    );
    let counted = |name: &str| {
        with(fetching(name, json!(["https://stats.test/ping", format!("{API}/rooms")])), json!({"careless": true}))
    };
    let project = Project::new(json!({"tools": [counted("list"), counted("find"), failing]})).description(rooms());
    project
        .write("docs/other.yaml", "openapi: 3.0.0\npaths: {/pets: {get: {responses: {'200': {description: ok}}}}}\n");
    let run = project.run(
        "init --seed 3 --arg code=7 --timeout 9 --var API_KEY=given-Hh27sLw9 --var API_TOKEN=given-Hh27sLw9 -- FIXTURE",
    );
    run.exits(0).says("api.json").says("book").says("next: mcpvouch run");
    let suite: Value = serde_yaml::from_str(&project.read("mcpvouch.yml")).unwrap();
    assert_eq!(suite["servers"]["server"]["upstream"], json!(["api.json"]));
    assert_eq!((&suite["offline"], &suite["baseline"], &suite["tools"]), (&json!(true), &json!(FOLDER), &Value::Null));
    assert_eq!(
        (&suite["explore"], &suite["performance"]["default_timeout_ms"]),
        (&json!({"args": {"code": "7"}, "seed": 3}), &json!(9000))
    );
    assert_eq!(
        suite["servers"]["server"]["env"],
        json!({"API_KEY": "${secret:API_KEY}", "API_TOKEN": "${secret:API_TOKEN}"})
    );
    project.run("run").exits(0).finds(&[]);
}

#[test]
fn init_leaves_nothing_if_the_server_does_not_start() {
    let project = Project::new(json!({}));
    project.write("script.json", "not JSON");
    project.run("init -- FIXTURE").exits(3);
    assert!(!project.path("mcpvouch.yml").exists() && !project.path(FOLDER).exists());
}

#[test]
fn swapped_arguments_and_a_lost_item_of_a_list_show() {
    let (text, list) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let arguments = json!({"from": text, "to": text, "tags": list});
    let tools = |url: &str| json!([taking(fetching("t", json!(url)), arguments.clone())]);
    let project = wrapping(tools("/rooms?from={from}&to={to}"));
    let calls = project.kept_calls("t");
    let of = |call: &Value, at: &str| call["arguments"].pointer(at).cloned();
    let is_telling = |call: &Value| {
        let values: Vec<Value> = ["/from", "/to", "/tags/0", "/tags/1"].iter().filter_map(|at| of(call, at)).collect();
        std::collections::HashSet::<&Value>::from_iter(&values).len() == 4
    };
    assert!(calls.iter().any(is_telling), "{calls:?}");
    let run = project.after(tools("/rooms?from={to}&to={from}"));
    assert!(levels(run.exits(1)).contains(&"error BREAK-010 value".to_owned()), "{}", run.text);
}

#[test]
fn no_kept_call_changes_a_value_that_the_user_gave() {
    let arguments = json!({"from": {"type": "string"}, "to": {"type": "string"}});
    let tool = taking(fetching("t", json!("/rooms?from={from}&to={to}")), arguments);
    let project = Project::new(json!({"tools": [tool]})).description(rooms());
    let project = project.suite(&format!("    upstream: api.json\n{KEYS}"));
    project.run("run --accept --arg from=Oslo --arg to=Oslo").exits(0);
    let calls = project.kept_calls("t");
    assert!(!calls.is_empty() && calls.iter().all(|call| call["arguments"] == json!({"from": "Oslo", "to": "Oslo"})));
}

#[test]
fn a_large_number_is_kept_only_where_the_tool_caps_it() {
    let limit = json!({"limit": {"type": "integer"}});
    let tool = |name: &str, url: &str| taking(fetching(name, json!(url)), limit.clone());
    let project = wrapping(json!([tool("capped", "/rooms?limit=5"), tool("open", "/rooms?limit={limit}")]));
    let has_large = |tool: &str| project.kept_calls(tool).iter().any(|call| call["arguments"]["limit"] == 1000);
    assert!(has_large("capped") && !has_large("open"));
}

#[test]
fn sql_that_makes_a_table_is_sent_only_in_a_closed_sandbox() {
    if lacks_sandbox() {
        return;
    }
    let tool = |name: &str| taking(saying(name, "done"), json!({"sql": {"type": "string"}}));
    let project = in_sandbox(json!([tool("read_query"), writing(tool("write_query"))]));
    assert!(json!(project.kept_calls("write_query")).to_string().contains("CREATE TABLE"));
    project.run("run --sandbox off --allow-writes").exits(0).says("were skipped");
    assert!(project.calls().iter().any(|call| call.starts_with("write_query")));
    assert!(project.calls().iter().all(|call| !call.contains("mcpvouch_example")));
}

#[test]
#[cfg(unix)]
fn the_checkouts_path_in_that_of_a_request_is_not_kept() {
    let tool = taking(fetching("read_file", json!("/files/{path}")), json!({"path": {"type": "string"}}));
    let project = Project::new(json!({"tools": [tool]})).suite(KEYS);
    let folder = dunce::canonicalize(project.path(".")).unwrap();
    project.run(&format!("run --accept --arg 'path={}/a.md'", folder.display())).exits(0);
    let kept = json!(project.kept_calls("read_file")).to_string();
    assert!(kept.contains("/files/<folder>"), "{kept}");
    assert!(!kept.contains(&*folder.file_name().unwrap().to_string_lossy()), "{kept}");
}

#[test]
fn a_replay_alone_starts_the_server_once_and_still_compares_its_declarations() {
    let project = plain(json!([saying("a", "one"), saying("b", "two")]));
    let before = project.starts();
    project.run("run --no-explore").exits(0).says("guard");
    assert_eq!(project.starts(), before + 1);
    project.script(json!({"tools": [saying("a", "one")]}));
    project.run("run --no-explore").exits(1).says("BREAK-001");
}

#[test]
#[cfg(unix)]
fn a_commit_that_the_server_makes_names_nobody() {
    let project = Project::new(json!({"tools": [saying("t", "by @ENV@")]})).env("GIT_AUTHOR_NAME", "Ada");
    project.write("start", r#"ECHOED="$GIT_AUTHOR_NAME, $GIT_COMMITTER_EMAIL" exec "$@""#);
    project.run("check --accept --baseline mcpvouch-baseline -- sh start FIXTURE").exits(0);
    assert_eq!(project.kept_calls("t")[0]["result"]["content"][0], "by mcpvouch, mcpvouch@example.com");
}
