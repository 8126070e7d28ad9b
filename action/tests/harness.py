"""Runs one job that uses the action under act, with GitHub played by a server on loopback."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import unittest
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

STAND_INS = Path(__file__).resolve().parent / "stand-ins"
ROOT = STAND_INS.parents[2]
MCPVOUCH = os.environ["MCPVOUCH"]
RELEASED = "OWNER/mcpvouch@v1"
TOKEN = "not-a-real-token"
GIT_AUTHORIZATION = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
ANALYSES = "/repos/OWNER/server/code-scanning/analyses?per_page=1"

RECORD_STEP = """
printf '%s' "$RESULT" >"$RECORD/step.json"
cp -a . "$RECORD/workspace"
for report in "$SARIF" "$JUNIT" "$JSON" "$MARKDOWN"; do
  if [[ -n $report ]]; then cp "$report" "$RECORD/reports/"; fi
done
"""


class GitHub(HTTPServer):
    """Serves `pages`, and the private git repositories in a folder. Any other path is a 404."""

    def __init__(self, repositories: Path) -> None:
        super().__init__(("127.0.0.1", 0), Page)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repositories = repositories
        self.pages: dict[str, tuple[int, bytes]] = {}
        self.authorization: dict[str, str | None] = {}


class Page(BaseHTTPRequestHandler):
    server: GitHub

    def do_GET(self) -> None:
        self.server.authorization[self.path] = self.headers["Authorization"]
        if ".git/" in self.path:
            self.do_POST()
        else:
            self.reply(*self.server.pages.get(self.path, (404, b"")))

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.headers.get_all("Authorization") != [GIT_AUTHORIZATION]:
            self.reply(401, b"")
            return
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.repositories),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        answer = subprocess.check_output(["git", "http-backend"], input=request, env=variables)
        head, _, body = answer.partition(b"\r\n\r\n")
        self.reply(200, body, *head.decode().splitlines())

    def reply(self, status: int, body: bytes, *headers: str) -> None:
        self.send_response(status)
        for header in headers:
            self.send_header(*header.split(": ", 1))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass
class Job:
    """What a job left behind. `record` holds copies of its workspace, reports and upload."""

    record: Path
    log: str
    outputs: dict[str, str]
    summary: str
    annotations: list[tuple[str, str]]
    upload_attempts: list[str]

    def said(self, level: str, text: str) -> int:
        """Counts the annotations of a level that hold the text."""
        return sum(kind == level and text in line for kind, line in self.annotations)


class ActionTest(unittest.TestCase):
    """Gives each test a repository with the action, the example suites and the fixture server."""

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repository = self.home / "repository"
        self.cache = self.home / "cache"
        self.cache.mkdir()
        shutil.copytree(ROOT / "action", self.repository / "action", ignore=shutil.ignore_patterns("tests"))
        shutil.copy(ROOT / "action.yml", self.repository)
        shutil.copy(ROOT / ".ci/fixtures/server.py", self.repository)
        for name in ("conformance", "drift"):
            example = ROOT / f"examples/output-schema-{name}.yml"
            self.write(f"examples/{name}.yml", example.read_text())
        self.write("src/demo/mod.rs", (ROOT / "src/demo/mod.rs").read_text())
        self.write("README.md", "A server.\n")
        self.git("init --quiet --initial-branch main")
        self.git("remote add origin https://github.com/OWNER/server")
        self.git("commit --quiet --allow-empty -m One")
        self.event: tuple[str, object] = ("push", {})

        self.github = self.enterContext(GitHub(self.home / "github"))
        threading.Thread(target=self.github.serve_forever, args=[0.05]).start()
        self.addCleanup(self.github.shutdown)

    def git(self, words: str) -> str:
        author = ("-c", "user.name=ci", "-c", "user.email=ci@example.invalid")
        command = ["git", *author, *shlex.split(words)]
        return subprocess.check_output(command, cwd=self.repository, text=True).strip()

    def write(self, name: str, text: str) -> None:
        path = self.repository / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def mcpvouch(self, *args: str, exits: int = 0) -> None:
        """Runs the binary in the repository, to make what a job then reads."""
        done = subprocess.run([MCPVOUCH, *args], cwd=self.repository, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, exits, done.stderr)

    def job(
        self,
        inputs: dict[str, str],
        *,
        outcome: str,
        uses: str = "./",
        env: dict[str, str] | None = None,
    ) -> Job:
        """Runs the action, with `binary` set unless the inputs clear it, and checks its outcome."""
        record = Path(tempfile.mkdtemp(dir=self.home))
        (record / "reports").mkdir()
        (record / "upload-attempts").touch()
        reports = {
            kind.upper(): "${{ steps.subject.outputs." + kind + "-file }}"
            for kind in ("sarif", "junit", "json", "markdown")
        }
        steps = [
            {"uses": "actions/checkout@v7"},
            {"id": "subject", "uses": uses, "with": {"binary": MCPVOUCH, **inputs}},
            {
                "if": "always()",
                "env": {"RESULT": "${{ toJSON(steps.subject) }}", **reports},
                "shell": "bash",
                "run": RECORD_STEP,
            },
        ]
        job_env = {"RECORD": str(record), "CACHE": str(self.cache), **(env or {})}
        jobs = {"job": {"runs-on": "ubuntu-latest", "env": job_env, "steps": steps}}
        self.write(".github/workflows/test.yml", json.dumps({"on": self.event[0], "jobs": jobs}))

        events = self.act()
        log = "\n".join(event["msg"].rstrip("\n") for event in events)
        self.assertTrue((record / "step.json").exists(), log)
        step = json.loads((record / "step.json").read_text())
        self.assertEqual(step["outcome"], outcome, log)
        return Job(
            record=record,
            log=log,
            outputs=step["outputs"],
            summary="".join(e["content"] for e in events if e.get("command") == "summary"),
            annotations=[
                (event["command"], event["raw"])
                for event in events
                if event.get("command") in ("error", "warning", "notice")
            ],
            upload_attempts=(record / "upload-attempts").read_text().splitlines(),
        )

    def act(self) -> list[dict[str, str]]:
        """Runs the repository's workflow, and returns the entries of act's log."""
        address, (event, payload) = self.github.address, self.event
        (self.home / "event.json").write_text(json.dumps(payload))
        pins = re.findall(r"uses: ([\w-]+)/([\w-]+)\S*@(\w{40})", (ROOT / "action.yml").read_text())
        done = subprocess.run(
            [
                os.environ["ACT"],
                event,
                f"--eventpath={self.home / 'event.json'}",
                "--json",
                "--platform=ubuntu-latest=-self-hosted",
                "--container-daemon-socket=-",
                "--no-cache-server",
                f"--secret=GITHUB_TOKEN={TOKEN}",
                f"--env=GITHUB_SERVER_URL={address}",
                f"--env=GITHUB_API_URL={address}",
                f"--local-repository={RELEASED}={self.repository}",
                *(f"--local-repository={owner}/{name}@{commit}={STAND_INS / name}" for owner, name, commit in pins),
            ],
            cwd=self.repository,
            # On GitHub, the outer job's variables must not reach the inner one.
            env={
                **{k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "RUNNER_"))},
                "ACT_DISABLE_VERSION_CHECK": "1",
                "XDG_CACHE_HOME": str(self.home / "act"),
                "XDG_CONFIG_HOME": str(self.home / "act"),
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
            check=False,
        )
        return [
            json.loads(line) if line.startswith(b"{") else {"msg": line.decode()} for line in done.stdout.splitlines()
        ]
