//! A scratch project with a scripted server, and what a run of mcpvouch in it gave.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

/// The start of a suite whose one server plays `script.json` over stdio.
pub const SERVER: &str = "servers:\n  fixture:\n    command: [\"${FIXTURE}\", script.json]\n";

pub struct Project {
    folder: tempfile::TempDir,
    pub env: Vec<(String, String)>,
}

pub struct Run {
    pub code: i32,
    /// stdout, then stderr.
    pub text: String,
    /// The JSON report, or null.
    pub report: Value,
}

pub struct HttpServer {
    pub url: String,
    child: Child,
}

pub fn fixture() -> PathBuf {
    let examples = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples");
    let path = examples.join(format!("fixture-server{}", std::env::consts::EXE_SUFFIX));
    assert!(
        path.exists(),
        "the fixture is missing: plain `cargo test` builds it, and so does `cargo build --examples`"
    );
    path
}

/// Whether a test that needs a sandbox must be skipped, which is then said. `MCPVOUCH_REQUIRE_SANDBOX` forbids that.
pub fn lacks_sandbox() -> bool {
    static PROBE: LazyLock<Run> =
        LazyLock::new(|| Project::new(json!({"tools": []})).run("snapshot --sandbox on -- FIXTURE"));
    is_skipped(&PROBE)
}

/// The same, by a run with `--sandbox on`.
pub fn is_skipped(run: &Run) -> bool {
    let Some(reason) = run.text.lines().find(|line| line.contains("no sandbox can be made here")) else { return false };
    assert!(std::env::var_os("MCPVOUCH_REQUIRE_SANDBOX").is_none(), "{reason}");
    // Past the test harness, which would keep it quiet.
    let _ = writeln!(std::io::stderr(), "skipped {}: {reason}", std::thread::current().name().unwrap_or_default());
    true
}

/// A tool with no annotation, which makes these attempts.
pub fn attempting(name: &str, attempts: Value) -> Value {
    json!({"name": name, "attempts": attempts})
}

/// An object schema that requires all of `properties`.
pub fn object(properties: Value) -> Value {
    json!({"type": "object", "required": properties.as_object().unwrap().keys().collect::<Vec<_>>(), "properties": properties})
}

pub fn result(value: Value) -> Value {
    json!({"content": [{"type": "text", "text": "done"}], "structuredContent": value})
}

pub fn error_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}], "isError": true})
}

/// A read-only tool that declares `schema` and returns `value`.
pub fn tool(name: &str, schema: Value, value: Value) -> Value {
    json!({"name": name, "outputSchema": schema, "annotations": {"readOnlyHint": true}, "result": result(value)})
}

pub fn sound(name: &str) -> Value {
    tool(name, object(json!({"n": {"type": "integer"}})), json!({"n": 1}))
}

pub fn drifting(name: &str) -> Value {
    with(sound(name), json!({"result": result(json!({"n": "one"}))}))
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Tests that call each of the tools once, under its own name.
pub fn calls(names: &[&str]) -> String {
    names.iter().fold("tools:\n".to_owned(), |tests, name| tests + &format!("  - {{name: {name}, tool: {name}}}\n"))
}

/// Runs one test of each tool.
pub fn run_tools(tools: Value) -> Run {
    Project::calling(json!({"tools": tools})).run("run")
}

pub fn run_value(schema: Value, value: Value) -> Run {
    run_tools(json!([tool("t", schema, value)]))
}

impl Project {
    pub fn new(script: Value) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() };
        project.script(script);
        project
    }

    /// With a suite that calls each tool once.
    pub fn calling(script: Value) -> Self {
        let tests = calls(
            &script["tools"].as_array().unwrap().iter().filter_map(|tool| tool["name"].as_str()).collect::<Vec<_>>(),
        );
        Self::new(script).suite(&tests)
    }

    pub fn script(&self, script: Value) {
        self.write("script.json", &script.to_string());
    }

    /// Writes the default suite: [`SERVER`], then `rest`.
    pub fn suite(self, rest: &str) -> Self {
        self.write("mcpvouch.yml", &format!("{SERVER}{rest}"));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// With the sandbox at its default.
    pub fn sandboxed(self) -> Self {
        self.env("MCPVOUCH_SANDBOX", "")
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap_or_default()
    }

    /// The calls that the server has had, as `NAME ARGUMENTS`.
    pub fn calls(&self) -> Vec<String> {
        self.read("calls.log").lines().map(str::to_owned).collect()
    }

    /// The messages of one method that the server has had.
    pub fn messages(&self, method: &str) -> Vec<Value> {
        let log = self.read("messages.log");
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|message| message["method"] == method)
            .collect()
    }

    pub fn starts(&self) -> usize {
        self.read("pids.log").lines().count()
    }

    /// `FIXTURE` among the words stands for the fixture's command.
    pub fn command(&self, words: &str) -> Command {
        let mut words = shlex::split(words).unwrap();
        if matches!(words[0].as_str(), "run" | "check" | "diff" | "merge") && !words.iter().any(|word| word == "--json")
        {
            words.splice(1..1, ["--json".into(), "report.json".into()]);
        }
        let expanded = words
            .into_iter()
            .flat_map(|word| if word == "FIXTURE" { vec![fixture(), "script.json".into()] } else { vec![word.into()] });
        let mut command = Command::new(env!("CARGO_BIN_EXE_mcpvouch"));
        command.args(expanded).current_dir(self.folder.path()).env("FIXTURE", fixture()).env("NO_PROXY", "127.0.0.1");
        for name in [
            "CI",
            "GITHUB_ACTIONS",
            "GITHUB_WORKSPACE",
            "GITHUB_WORKFLOW_REF",
            "CLICOLOR_FORCE",
            "MCPVOUCH_LOG",
            "no_proxy",
        ] {
            command.env_remove(name);
        }
        // Most tests read what the fixture has logged, and a sandbox would discard that.
        command.env("MCPVOUCH_SANDBOX", "off");
        command.envs(self.env.iter().cloned()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, words: &str) -> Run {
        let _ = std::fs::remove_file(self.path("report.json"));
        self.finished(self.command(words).output().unwrap())
    }

    pub fn finished(&self, output: Output) -> Run {
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let report = Some(self.read("report.json"))
            .filter(|text| !text.is_empty())
            .map_or(Value::Null, |text| serde_json::from_str(&text).unwrap());
        Run { code: output.status.code().unwrap_or_else(|| panic!("killed: {text}")), text, report }
    }

    /// Starts the fixture over HTTP, and sets `URL` for the runs.
    pub fn serve(&mut self) -> HttpServer {
        let mut command = Command::new(fixture());
        let mut child = command
            .arg(self.path("script.json"))
            .arg("0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        self.env.push(("URL".into(), url.clone()));
        HttpServer { url, child }
    }

    /// Only on Linux can a descendant that has left its process group be found.
    pub fn assert_no_process_left(&self) {
        for pid in self.read("pids.log").lines() {
            let state = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            assert!(!state.contains("(fixture-server)"), "still there: {state}");
        }
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }

    /// The errors and warnings, each as its rule, then its kind, pointer and cause where it has them.
    #[track_caller]
    pub fn finds(&self, wanted: &[&str]) -> &Self {
        let brief = |finding: &Value| {
            ["rule", "kind", "pointer", "cause"]
                .iter()
                .filter_map(|key| finding[key].as_str())
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let found: Vec<String> =
            self.findings().iter().filter(|finding| finding["level"] != "note").map(brief).collect();
        assert_eq!(found, wanted, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn has_statuses(&self, wanted: &str) -> &Self {
        let statuses: Vec<&str> =
            self.report["tests"].as_array().unwrap().iter().map(|test| test["status"].as_str().unwrap()).collect();
        assert_eq!(statuses.join(" "), wanted, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn findings(&self) -> &[Value] {
        self.report["findings"].as_array().unwrap_or_else(|| panic!("no report:\n{}", self.text))
    }

    /// The `file:line` of each finding.
    pub fn lines(&self) -> Vec<String> {
        self.findings()
            .iter()
            .map(|finding| format!("{}:{}", finding["location"]["file"].as_str().unwrap(), finding["location"]["line"]))
            .collect()
    }
}
