//! Secrets reach no report, and with `--values hide` no data does.

use serde_json::json;

use crate::support::*;

const REPORTS: &str = "--sarif r.sarif --junit r.xml --markdown r.md --annotations always";

/// The terminal's text, and that of every report.
fn everything(project: &Project, words: &str) -> String {
    let text = project.run(&words.replacen(' ', &format!(" {REPORTS} "), 1)).text;
    ["report.json", "r.sarif", "r.xml", "r.md"].iter().fold(text, |text, file| {
        let report = project.read(file);
        assert!(!report.is_empty(), "{file} was not written:\n{text}");
        std::fs::remove_file(project.path(file)).unwrap();
        text + &report
    })
}

#[test]
fn a_secret_is_masked_where_a_server_echoes_it_and_where_it_is_cut_short() {
    let closed = json!({"type": "object", "additionalProperties": false});
    let tools = json!([
        tool("value", closed.clone(), json!({"whole": "@ENV@", "cut": format!("{}@ENV@", "x".repeat(150))})),
        tool("key", closed, json!({"@ENV@": 1})),
        with(sound("error"), json!({"result": error_result("bad token @ENV@")})),
        with(sound("crash"), json!({"fault": "exit"})),
    ]);
    let project = Project::new(json!({"tools": tools})).env("PLAIN_NAME", "zq9/\"w<k>~-7f3a5c1e8b");
    let text = everything(
        &project.suite(&format!(
            "    env: {{ECHOED: '${{secret:PLAIN_NAME}}'}}\n{}",
            calls(&["value", "key", "error", "crash"])
        )),
        "run -v",
    );
    assert!(text.contains("bad token ***") && text.contains("cheese ***"), "{text}");
    assert!(!text.contains("zq9") && !text.contains("7f3a5c"), "{text}");
}

#[test]
fn header_values_and_credentials_in_a_url_are_masked() {
    let mut project =
        Project::new(json!({"http": "json", "tools": [with(sound("t"), json!({"result": error_result("@HEAD@")}))]}));
    let server = project.serve();
    let url = server.url.replace("//", "//user:url-password@") + "?api_key=query-secret";
    project.write(
        "mcpvouch.yml",
        &format!("servers: {{s: {{url: '{url}', headers: {{X-Team: header-value}}}}}}\n{}", calls(&["t", "gone"])),
    );
    let text = everything(&project, "run -v");
    assert!(text.contains("authorization: Basic ***"), "{text}");
    assert!(["url-password", "query-secret", "header-value"].iter().all(|secret| !text.contains(secret)), "{text}");
}

#[test]
fn a_secret_on_the_server_s_command_line_is_masked() {
    let text = everything(
        &Project::new(json!({})),
        "check -- no-such-program --api-key flag-secret --db=postgres://me:db-password@host/x",
    );
    assert!(text.contains("--api-key ***") && !text.contains("flag-secret") && !text.contains("db-password"), "{text}");
    for words in ["-c 'serve --token in-a-line'", "--accessKey in-a-line", "'host=x;Password=in-a-line'"] {
        let text = everything(&Project::new(json!({})), &format!("check -- no-such-program {words}"));
        assert!(text.contains("***") && !text.contains("in-a-line"), "{text}");
    }
}

#[test]
fn a_cookie_and_a_secret_in_an_ignore_entry_are_masked() {
    let mut project = Project::new(
        json!({"http": "json", "tools": [with(sound("t"), json!({"result": error_result("no session crumb-41")}))]}),
    )
    .env("TENANT", "tenant-77");
    let _server = project.serve();
    let servers = "servers: {s: {url: '${URL}', headers: {Cookie: 'theme=x; sid=crumb-41'}}}";
    let ignore = "ignore: [{rule: SCHEMA-006, pointer: '/${secret:TENANT}', reason: known}]";
    project.write("mcpvouch.yml", &format!("{servers}\n{ignore}\n{}", calls(&["t"])));
    let text = everything(&project, "run -v");
    assert!(text.contains("no session ***") && !text.contains("crumb-41") && !text.contains("tenant-77"), "{text}");
}

#[test]
fn init_writes_no_secret_even_one_that_it_has_to_escape() {
    let project = Project::new(json!({"tools": [sound("t")]})).env("HELD", "Tr0ub$dor&3");
    project.run("init -- FIXTURE --password 'Tr0ub$dor&3'").exits(0);
    let suite = project.read("mcpvouch.yml");
    assert!(suite.contains("${secret:HELD}") && !suite.contains("Tr0ub"), "{suite}");
}

#[test]
fn a_password_that_is_a_common_word_changes_no_declaration() {
    let schema = object(json!({"postgres": {"enum": ["postgres"], "description": "Log in with postgres"}}));
    let project = Project::calling(json!({"tools": [tool("postgres_query", schema, json!({"postgres": "postgres"}))]}));
    project.run("snapshot --output plain.json").exits(0);
    project.run("snapshot --output masked.json --var DB_PASSWORD=postgres").exits(0);
    assert!(project.read("masked.json").contains("Log in with ***"));
    project.run("run --baseline plain.json --var DB_PASSWORD=postgres").exits(0).finds(&[]);
    project.run("run --baseline masked.json").exits(0).finds(&[]);
    project.env("POSTGRES_PASSWORD", "postgres").run("run -v").says("postgres_query");
}

#[test]
fn hidden_values_leave_types_and_pointers() {
    let schema =
        object(json!({"a": {"type": "integer"}, "b": {"enum": ["x"]}, "c": {"pattern": "^x"}, "d": {"maximum": 1}}));
    let tools = json!([
        tool("drifts", schema, json!({"a": "private", "b": "private", "c": "private", "d": 31337})),
        with(sound("fails"), json!({"result": error_result("private"), "before": "private"})),
        with(sound("garbles"), json!({"raw": "{\"private\":NaN}"})),
        with(sound("lacks"), json!({"result": {"content": [{"type": "text", "text": "private"}]}})),
    ]);
    let project = Project::calling(json!({"tools": tools}));
    for command in ["run", "check"] {
        assert!(everything(&project, &format!("{command} -v")).contains("private"));
        let text = everything(&project, &format!("{command} --values hide"));
        assert!(
            text.contains("/a: expected integer, got string") && !text.contains("private") && !text.contains("31337"),
            "{text}"
        );
    }
}

#[test]
fn a_token_that_is_given_in_place_of_its_variable_is_not_shown() {
    let run = Project::new(json!({})).run("check --url http://127.0.0.1:1/mcp --bearer-env tok_abcDEF123456");
    assert!(!run.exits(2).says("not its value").text.contains("abcDEF"));
}

/// Ways in which a server or one of our own formats may spell a text.
fn spellings(text: &str) -> Vec<String> {
    let each = |spell: fn(char) -> String| {
        text.chars()
            .map(|letter| if letter.is_ascii_alphanumeric() { letter.into() } else { spell(letter) })
            .collect::<String>()
    };
    let quoted = json!(text).to_string();
    vec![
        text.to_owned(),
        quoted.replace('/', "\\/"),
        json!(quoted).to_string(),
        each(|letter| letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()),
        each(|letter| letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()),
        text.replace('\'', "''"),
    ]
}

#[test]
fn no_secret_is_in_any_output_however_it_came_in() {
    let mut random = fastrand::Rng::with_seed(1);
    let ways = [
        "-- FIXTURE --header Authorization:Bearer @",
        "-- FIXTURE --header=X-Api-Key:@",
        "-- FIXTURE --config {\"db\":{\"apiKey\":JSON}}",
        "--arg t.key=@ -- FIXTURE",
        "--arg token=JSON -- FIXTURE",
        "--arg login={\"password\":JSON} -- FIXTURE",
        "--var API_KEY_PROD=@ -- FIXTURE",
        "--var SECRET_KEY_BASE=@ -- FIXTURE",
        "--var MYSQL_PWD=@ -- FIXTURE",
    ];
    for way in ways.iter().chain(&ways) {
        let odd: String =
            (0..3).map(|_| random.choice("#'\"/\\ä😀$%&~+<".chars().collect::<Vec<_>>()).unwrap()).collect();
        let secret = format!("{odd}q7Zx{}w9K{odd}v2", random.u32(1000..));
        let word = |word: &str| {
            shlex::try_quote(&word.replace("JSON", &json!(secret).to_string()).replace('@', &secret))
                .unwrap()
                .into_owned()
        };
        let words = way.split(' ').map(word).collect::<Vec<_>>().join(" ");
        let input = json!({"type": "object", "properties": {"key": {"type": "string"}, "token": {"type": "string"}, "login": {"type": "object"}}});
        let echoes = spellings(&secret).into_iter().enumerate().map(|(index, text)| {
            with(sound(&format!("e{index}")), json!({"result": error_result(&format!("got {text}"))}))
        });
        let tools: Vec<_> = echoes.chain([with(drifting("t"), json!({"inputSchema": input}))]).collect();
        let project = Project::new(json!({"tools": [sound("gone")]}));
        project.run("snapshot --output old.json -- FIXTURE").exits(0);
        project.script(json!({"tools": tools}));
        let mut text = everything(&project, &format!("check -v --baseline old.json {words}"));
        text += &project.run(&format!("init {words}")).exits(0).text;
        text += &project.read("mcpvouch.yml");
        assert!(text.contains("got ***") && !text.contains("q7Zx") && !text.contains("w9K"), "{words}\n{text}");
    }
}

#[test]
fn a_password_among_a_test_s_arguments_is_masked() {
    let project = Project::new(
        json!({"tools": [with(sound("t"), json!({"result": error_result("wrong: hunter-22 for user-1")}))]}),
    );
    let text = everything(
        &project.suite("tools: [{name: t, tool: t, args: {key: user-1, login: {password: hunter-22}}}]"),
        "run -v",
    );
    assert!(text.contains("wrong: *** for user-1") && !text.contains("hunter"), "{text}");
}
