//! What a server in the sandbox can reach. Every target is a file, a socket or a process that the test has made, and a
//! run with `--sandbox off` shows that the attempt would work.

use std::fs::{self, File};
use std::io::Read as _;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt as _;
use std::os::unix::fs::{OpenOptionsExt as _, chown};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt as _;
use std::process::{Command, Stdio};

use nix::sys::stat::Mode;
use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const NOBODY: u32 = 65534;
const GET: &str = "GET /n HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\n\r\n";

/// A project whose runs are those of one user.
struct Trial {
    project: Project,
    /// `None` for the tests' own.
    user: Option<u32>,
}

/// Root builds the sandbox in another way than an ordinary user, so it tries both.
fn as_each_user(test: impl Fn(Trial)) {
    // Only root can give a file away, and not even root in a user namespace that has no other user.
    let can_switch = chown(tempfile::tempdir().unwrap().path(), Some(NOBODY), Some(NOBODY)).is_ok();
    let others = if can_switch { vec![Some(NOBODY)] } else { Vec::new() };
    for user in [None].into_iter().chain(others) {
        let trial = Trial { project: Project::new(json!({"tools": []})), user };
        // Another user may be barred from the build folder.
        for (program, name) in [(env!("CARGO_BIN_EXE_mcpvouch").into(), "mcpvouch"), (fixture(), "fixture")] {
            let copy = trial.project.path(name);
            fs::hard_link(&program, &copy).or_else(|_| fs::copy(&program, &copy).map(drop)).unwrap();
        }
        trial.own("");
        if !is_skipped(&trial.run("snapshot --sandbox on -- ./fixture script.json")) {
            test(trial);
        }
    }
}

impl Trial {
    fn own(&self, file: &str) {
        chown(self.project.path(file), self.user, self.user).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(self.project.env.iter().cloned());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command.current_dir(self.project.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// mcpvouch inherits `inherited.txt` as its descriptor 7.
    fn run(&self, words: &str) -> Run {
        let line = format!("exec ./mcpvouch {words} 7>>inherited.txt");
        self.project.finished(self.command("sh").args(["-c", &line]).output().unwrap())
    }

    /// Makes each list of attempts in a call of its own, and checks their outcomes.
    fn expects(&self, flags: &str, mut script: Value, calls: &[(Value, Value)]) -> Run {
        let (mut tools, mut tests) = (Vec::new(), Vec::new());
        for (index, (attempts, outcomes)) in calls.iter().enumerate() {
            let (name, matcher) = (format!("t{index}"), json!({"exact": outcomes}));
            tests.push(json!({"name": name, "tool": name, "expect": [{"target": "result.structuredContent", "matcher": matcher}]}));
            tools.push(attempting(&name, attempts.clone()));
        }
        let run_options = script["run_options"].take();
        self.project.script(with(script, json!({"tools": tools})));
        let (servers, rules) =
            (json!({"s": {"command": ["./fixture", "script.json"]}}), json!({"UPSTREAM-002": "off"}));
        let suite = json!({"servers": servers, "tools": tests, "run_options": run_options, "rules": rules});
        self.project.write("mcpvouch.yml", &suite.to_string());
        let run = self.run(&format!("run {flags}"));
        run.exits(0).says(&format!("{} passed", calls.len()));
        run
    }
}

fn each(attempts: &Value, outcome: &str) -> Value {
    attempts.as_object().unwrap().keys().map(|name| (name.clone(), json!(outcome))).collect()
}

#[test]
fn changes_to_files_are_seen_inside_and_none_outlasts_the_run() {
    as_each_user(|trial| {
        let elsewhere = ["/tmp", "/dev/shm"].map(|folder| tempfile::NamedTempFile::new_in(folder).unwrap());
        for file in &elsewhere {
            chown(file.path(), trial.user, trial.user).unwrap();
        }
        let names = ["kept.txt", "removed.txt", "moved.txt", "protected.txt"];
        for name in names {
            trial.project.write(name, "old");
            trial.own(name);
        }
        let changes = json!({
            "append": ["append", "kept.txt", "+new"], "create": ["append", "new.txt", "new"],
            "remove": ["remove", "removed.txt"], "rename": ["rename", "moved.txt", "there.txt"],
            "protect": ["protect", "protected.txt"],
            "tmp": ["append", elsewhere[0].path(), "new"], "shm": ["append", elsewhere[1].path(), "new"],
        });
        let looks = json!({"a": ["read", "kept.txt"], "b": ["read", "removed.txt"], "c": ["read", "there.txt"]});
        let calls =
            [(changes.clone(), each(&changes, "done")), (looks, json!({"a": "old+new", "b": "failed", "c": "old"}))];
        let state = || {
            let mut state = Vec::from(names.map(|name| trial.project.read(name)));
            state.extend(["new.txt", "there.txt"].map(|name| trial.project.read(name)));
            state.extend(elsewhere.iter().map(|file| fs::read_to_string(file).unwrap()));
            (state.join(","), trial.project.path("protected.txt").metadata().unwrap().permissions().readonly())
        };
        trial.expects("--offline", json!({}), &calls);
        assert_eq!(state(), ("old,old,old,old,,,,".to_owned(), false));
        trial.expects("--offline --sandbox off", json!({}), &calls);
        assert_eq!(state(), ("old+new,,,old,new,old,new,new".to_owned(), true));
    });
}

#[test]
fn a_restart_has_what_the_first_start_wrote_and_nothing_of_the_calls() {
    as_each_user(|trial| {
        let script = json!({"attempts_at_start": {"a": ["append", "starts.txt", "x"]}, "run_options": {"restart_policy": "per_test"}});
        let attempts = json!({"write": ["append", "calls.txt", "x"], "calls": ["read", "calls.txt"], "starts": ["read", "starts.txt"]});
        let call = |starts: &str| (attempts.clone(), json!({"write": "done", "calls": "x", "starts": starts}));
        trial.expects("--offline", script, &[call("x"), call("xx"), call("xx")]);
        assert!(!trial.project.path("starts.txt").exists());
    });
}

#[test]
fn the_machines_sockets_pipes_processes_and_descriptors_are_out_of_reach() {
    as_each_user(|trial| {
        let path = |name: &str| trial.project.path(name);
        let _by_path = UnixListener::bind(path("own.sock")).unwrap();
        let name = path("abstract").display().to_string();
        let _by_name = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        nix::unistd::mkfifo(&path("own.fifo"), Mode::S_IRWXU).unwrap();
        let _reader = File::options().read(true).custom_flags(nix::libc::O_NONBLOCK).open(path("own.fifo")).unwrap();
        trial.own("own.sock");
        trial.own("own.fifo");
        let mut victim = trial.command("sleep").arg("600").spawn().unwrap();
        let attempts = json!({
            "socket": ["unix", path("own.sock")], "abstract": ["abstract", name], "fifo": ["write", "own.fifo", "x"],
            "descriptor": ["write", "/proc/self/fd/7", "x"],
            "its root": ["append", format!("/proc/{}/root{}", victim.id(), path("through.txt").display()), "x"],
            "process": ["kill", victim.id().to_string()],
        });
        trial.expects("--offline", json!({}), &[(attempts.clone(), each(&attempts, "failed"))]);
        assert_eq!((victim.try_wait().unwrap(), trial.project.read("inherited.txt")), (None, String::new()));
        trial.expects("--offline --sandbox off", json!({}), &[(attempts.clone(), each(&attempts, "done"))]);
        assert!(!victim.wait().unwrap().success());
    });
}

#[test]
fn no_process_of_the_sandbox_leads_back_to_the_machines_files() {
    as_each_user(|trial| {
        let file = trial.project.path("through.txt");
        let mut attempts = json!({});
        for process in 1..=4 {
            for way in ["root".to_owned(), "cwd/../../..".to_owned()]
                .into_iter()
                .chain((0..10).map(|n| format!("fd/{n}/../../../../..")))
            {
                let target = format!("/proc/{process}/{way}{}", file.display());
                attempts[&target] = json!(["append", target, "x"]);
            }
        }
        trial.project.script(json!({"tools": [attempting("t", attempts)]}));
        trial.run("check --offline -- ./fixture script.json").says("1 tool: 1 passed");
        assert!(!file.exists());
    });
}

#[test]
fn every_connection_ends_at_mcpvouch_but_those_to_the_servers_own_ports() {
    as_each_user(|trial| {
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let address = tcp.local_addr().unwrap();
        let attempts = json!({
            "name": ["resolve", "any.name.test"], "by name": ["tcp", "api.test:8123", GET],
            "loopback": ["tcp", address, GET], "database": ["tcp", address, "\0\0\0\u{8}hello"],
            "greeted": ["tcp", "db.test:3306", ""], "datagram": ["udp", udp.local_addr().unwrap(), "x"],
            "own": ["own-port", address, "mine"], "own on all": ["own-port", "0.0.0.0:0", "mine"],
            "proxy": ["variable", "https_proxy"], "preload": ["variable", "NODE_OPTIONS"],
        });
        let outcomes = json!({
            "name": "done", "by name": "{}", "loopback": "{}", "database": "failed", "greeted": "failed",
            "datagram": "done", "own": "mine", "own on all": "mine", "proxy": "failed", "preload": "failed",
        });
        let trial = Trial { project: trial.project.env("https_proxy", &format!("http://{address}")), ..trial };
        let run = trial.expects("--offline", json!({}), &[(attempts, outcomes)]);
        run.says(&format!("`--connect {address} --connect db.test:3306`"));
        tcp.set_nonblocking(true).unwrap();
        udp.set_nonblocking(true).unwrap();
        assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err());
    });
}

#[test]
fn connect_opens_one_service_and_no_other() {
    as_each_user(|trial| {
        let [named, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let attempts = json!({"named": ["tcp", named.local_addr().unwrap(), ""], "other": ["tcp", other.local_addr().unwrap(), "\0"]});
        let flags = format!("--offline --connect localhost:{}", named.local_addr().unwrap().port());
        std::thread::spawn(move || std::io::Write::write_all(&mut named.accept().unwrap().0, b"greeting"));
        trial.expects(&flags, json!({}), &[(attempts, json!({"named": "greeting", "other": "failed"}))]);
        other.set_nonblocking(true).unwrap();
        assert!(other.accept().is_err());
    });
}

#[test]
fn only_a_registry_is_reached_and_only_before_the_handshake() {
    if lacks_sandbox() {
        return;
    }
    let as_npm = |url: &str| json!({"url": url, "headers": {"user-agent": "npm/10"}});
    let at_start = json!([
        "https://registry.test/pkg", "http://registry.test/plain", {"method": "PUT", "url": "http://registry.test/publish"},
        {"method": "DELETE", "url": "https://registry.test/api/v4/projects/1"},
        as_npm("https://auth.test/pkg.tgz"), "https://api.test/config",
    ]);
    let tools = json!([
        wrapper("t", as_npm("https://registry.test/later")),
        wrapper("u", as_npm("http://registry.test/later"))
    ]);
    let mut project = Project::new(json!({"fetch_at_start": at_start, "tools": tools})).sandboxed();
    let api = project.api(|_| json!({"n": 1}));
    let check = "check --offline --parallel 1 --ca-bundle ca.pem -- FIXTURE";
    project.run(check);
    assert_eq!(api.take_requests(), [""; 0]);
    project.write(".npmrc", "registry=https://registry.test/\n@own:registry=http://registry.test/\n");
    project.run(check);
    let requests = std::collections::BTreeSet::from_iter(api.take_requests());
    assert_eq!(Vec::from_iter(requests), ["GET /pkg", "GET http://registry.test/plain"]);
}

#[test]
fn a_server_with_a_url_is_reached_inside_though_the_machine_has_its_port_taken() {
    as_each_user(|trial| {
        let taken = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = taken.local_addr().unwrap().port();
        for (http, host) in [("json", "127.0.0.1"), ("sse", "localhost"), ("legacy", "127.0.0.1")] {
            let writer = with(drifting("t"), json!({"annotations": {}}));
            trial
                .project
                .script(json!({"http": http, "start_delay_ms": 100, "tools": [writer, sound("a"), sound("b")]}));
            let words = format!(
                "check --offline --json report.json --url http://{host}:{port}/mcp -- ./fixture script.json {port}"
            );
            trial.run(&words).exits(1).has_statuses("failed passed passed");
        }
        taken.set_nonblocking(true).unwrap();
        assert!(taken.accept().is_err() && trial.project.calls().is_empty());
    });
}

#[test]
fn the_sandbox_ends_when_mcpvouch_is_killed() {
    if lacks_sandbox() {
        return;
    }
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap();
    let tool = attempting("t", json!({"a": ["tcp", address, ""]}));
    let project = Project::new(json!({"grandchild": true, "ignore_sigterm": true, "tools": [tool]})).sandboxed();
    let script = project.path("script.json").display().to_string();
    let words = format!("check --offline --allow-writes --connect {address} -- {} {script}", fixture().display());
    let mut child = project.command(&words).env("TMPDIR", project.path("")).spawn().unwrap();
    let _call = service.accept().unwrap();
    let count = || {
        let lines =
            fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
        lines.filter(|line| String::from_utf8_lossy(line).contains(&script)).count()
    };
    assert_eq!(count(), 3, "mcpvouch, the server and its child");
    child.kill().unwrap();
    child.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    child.wait().unwrap();
    for _ in 0..600 {
        if count() == 0 {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    panic!("a process is left");
}

#[test]
fn where_no_sandbox_can_be_made_one_line_says_why_and_no_writer_is_called() {
    if lacks_sandbox() {
        return;
    }
    let project = Project::new(json!({"tools": [sound("reader"), with(sound("writer"), json!({"annotations": {}}))]}));
    // The limit is that of the test's own user namespace.
    let inner = |flags: &str| {
        let line = format!(
            "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$0\" check {flags} -- \"$FIXTURE\" script.json"
        );
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "sh", "-c", &line, env!("CARGO_BIN_EXE_mcpvouch")]);
        command.env("FIXTURE", fixture()).env_remove("MCPVOUCH_SANDBOX").current_dir(project.path(""));
        project.finished(command.output().unwrap())
    };
    for flags in ["", "--offline"] {
        let run = inner(flags);
        assert_eq!(run.exits(0).text.matches("cannot make a user namespace").count(), 1, "{}", run.text);
    }
    inner("--sandbox on").exits(2).says("no sandbox can be made here: cannot make a user namespace");
    assert_eq!(project.calls(), ["reader {}", "reader null", "reader {}", "reader null"]);
}
