"""The action as a user's workflow meets it. `.ci/action` runs these."""

import hashlib
import io
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

from harness import ANALYSES, MCPVOUCH, RELEASED, ROOT, TOKEN, ActionTest

DEMO = shlex.join([MCPVOUCH, "demo-server"])
DRIFT = {"config": "examples/drift.yml"}
PASS = {"config": "examples/conformance.yml"}
NOT_UPLOADED = "was not uploaded"
WRAPPER = """
import json, sys, urllib.request
schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
tool = {"inputSchema": schema, "outputSchema": schema, "annotations": {"readOnlyHint": True}}
for line in sys.stdin:
    message = json.loads(line)
    reply = {"error": {"code": -32601, "message": "unknown"}}
    if message["method"] == "initialize":
        info = {"capabilities": {"tools": {}}, "serverInfo": {"name": "w", "version": "1"}}
        reply = {"result": {"protocolVersion": "2025-06-18", **info}}
    elif message["method"] == "tools/list":
        reply = {"result": {"tools": [{"name": name, **tool} for name in "ab"]}}
    elif message["method"] == "tools/call":
        value = json.load(urllib.request.urlopen("https://api.test/" + message["params"]["name"]))
        reply = {"result": {"content": [], "structuredContent": value}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


def suite(*tools: str) -> str:
    """A suite on the fixture server, with one test of each tool, named after it."""
    servers = {"fixture": {"command": ["python3", "server.py"]}}
    return json.dumps({"servers": servers, "tools": [{"name": t, "tool": t} for t in tools]})


class Verdict(ActionTest):
    def test_a_passing_server_is_uploaded_and_sets_every_output(self) -> None:
        job = self.job(PASS, outcome="success")
        declared = (ROOT / "action.yml").read_text().split("\noutputs:")[1].split("\nruns:")[0]
        for name in re.findall(r"^  ([\w-]+):", declared, re.MULTILINE):
            self.assertEqual(bool(job.outputs[name]), name != "baseline-artifact", name)
        expected = {"exit-code": "0", "errors": "0", "exhaustive": "true", "uploaded": "true"}
        self.assertEqual({name: job.outputs[name] for name in expected}, expected)
        self.assertGreater(int(job.outputs["passed"]), 0)
        self.assertEqual(job.upload_attempts, ["mcpvouch/run/examples/conformance.yml"])
        self.assertIn((job.record / "reports/mcpvouch.md").read_text(), job.summary)

    def test_an_outdated_baseline_is_made_anew_as_an_artifact(self) -> None:
        self.write("wrapper.py", WRAPPER)
        self.mcpvouch("init", "--", "python3", "wrapper.py")
        self.assertEqual(self.job({}, outcome="success").outputs["baseline-artifact"], "")
        kept = (self.repository / "mcpvouch-baseline/tools/a.json").read_text()

        self.write("wrapper.py", WRAPPER.replace("api.test/", "api.test/v2/"))
        job = self.job({}, outcome="failure")
        artifact = job.record / job.outputs["baseline-artifact"]
        self.assertGreater(job.said("error", "BREAK-010"), 0)
        self.assertIn('+          "path": "/v2/a"', job.summary)
        self.assertIn(f"--name {artifact.name} --dir mcpvouch-baseline", job.summary)
        self.assertEqual((job.record / "workspace/mcpvouch-baseline/tools/a.json").read_text(), kept)
        shutil.copytree(artifact, self.repository / "mcpvouch-baseline", dirs_exist_ok=True)
        self.mcpvouch("run")

    def test_drift_is_annotated_and_uploaded_before_the_step_fails(self) -> None:
        job = self.job(DRIFT, outcome="failure")
        self.assertEqual(job.outputs["exit-code"], "1")
        self.assertGreaterEqual(int(job.outputs["errors"]), 3)
        self.assertGreaterEqual(job.said("error", "SCHEMA-006"), 3)
        self.assertGreater(job.said("error", "file=src/demo/mod.rs,"), 0)
        self.assertIn("SCHEMA-006", job.summary)
        self.assertIn("SCHEMA-006", (job.record / "uploaded.sarif").read_text())
        self.assertIn("SCHEMA-006", (job.record / "reports/mcpvouch.xml").read_text())

    def test_fail_on_never_passes_drift(self) -> None:
        job = self.job({**DRIFT, "fail-on": "never"}, outcome="success")
        self.assertGreater(int(job.outputs["errors"]), 0)

    def test_a_crash_fails_and_is_not_uploaded(self) -> None:
        self.write("mcpvouch.yml", suite("count", "crash"))
        job = self.job({"fail-on": "never"}, outcome="failure")
        expected = {"exit-code": "3", "passed": "1", "errored": "1", "complete": "false"}
        self.assertEqual({name: job.outputs[name] for name in expected}, expected)
        self.assertEqual(job.said("error", "CALL-002"), 1, job.log)
        self.assertEqual(job.said("notice", NOT_UPLOADED), 1)
        self.assertEqual(job.upload_attempts, [])

    def test_a_wrong_suite_does_not_upload_an_older_report(self) -> None:
        self.write("old.sarif", "{}")
        job = self.job({"config": "absent.yml", "sarif-file": "old.sarif"}, outcome="failure")
        self.assertEqual((job.outputs["exit-code"], job.outputs["sarif-file"]), ("2", ""))
        self.assertIn("Nothing was checked", job.summary)
        self.assertEqual(job.upload_attempts, [])

    def test_help_is_no_pass(self) -> None:
        job = self.job({**PASS, "args": "--help"}, outcome="failure")
        self.assertEqual(job.outputs["exit-code"], "2")


class Upload(ActionTest):
    def test_none_when_a_test_went_unchecked(self) -> None:
        for tools, args, outcome in (
            (["count", "hostile"], "--filter count", "success"),
            (["hostile", "count"], "--bail", "failure"),
            (["count", "refuse"], "", "failure"),
        ):
            with self.subTest(tools=tools, args=args):
                self.write("mcpvouch.yml", suite(*tools))
                job = self.job({"args": args}, outcome=outcome)
                self.assertEqual(job.said("notice", NOT_UPLOADED), 1)
                self.assertEqual(job.upload_attempts, [])

    def test_none_when_switched_off(self) -> None:
        job = self.job({**PASS, "upload-sarif": "false"}, outcome="success")
        self.assertEqual((job.upload_attempts, self.github.authorization), ([], {}))
        self.assertEqual(job.said("notice", NOT_UPLOADED), 0)

    def test_a_missing_permission_costs_one_notice(self) -> None:
        self.github.pages[ANALYSES] = (403, b"{}")
        job = self.job(PASS, outcome="success")
        self.assertEqual(self.github.authorization, {ANALYSES: f"Bearer {TOKEN}"})
        self.assertEqual(job.said("notice", NOT_UPLOADED), 1)
        self.assertEqual(job.said("error", ""), 0)
        self.assertEqual(job.upload_attempts, [])

    def test_a_refusal_costs_one_notice(self) -> None:
        job = self.job(PASS, env={"REFUSE_UPLOAD": "1"}, outcome="success")
        self.assertEqual((len(job.upload_attempts), job.outputs["uploaded"]), (1, "false"))
        self.assertEqual(job.said("notice", NOT_UPLOADED), 1)

    def test_a_refusal_does_not_hide_drift(self) -> None:
        job = self.job(DRIFT, env={"REFUSE_UPLOAD": "1"}, outcome="failure")
        self.assertEqual(job.outputs["exit-code"], "1")
        self.assertGreater(job.said("error", "SCHEMA-006"), 0)

    def test_a_refusal_fails_a_required_upload(self) -> None:
        inputs = {**PASS, "upload-sarif": "true"}
        job = self.job(inputs, env={"REFUSE_UPLOAD": "1"}, outcome="failure")
        self.assertEqual(job.said("error", NOT_UPLOADED), 1)


class Inputs(ActionTest):
    def test_spaces_and_quotes_are_data(self) -> None:
        odd = """it's "a b" $(touch ran) `touch ran`; *"""
        self.write(f"{odd}/{odd}.yml", suite("hostile"))
        shutil.copy(self.repository / "server.py", self.repository / odd)
        job = self.job(
            {
                "working-directory": odd,
                "config": f"{odd}.yml",
                "args": shlex.join(["--var", f"NAME={odd}"]),
                "sarif-file": f"out/{odd}.sarif",
                "junit-file": f"out/{odd}.xml",
                "category": odd,
            },
            outcome="failure",
        )
        self.assertEqual(job.outputs["exit-code"], "1", job.log)
        self.assertEqual(job.upload_attempts, [odd])
        written = sorted(path.name for path in (job.record / "workspace" / odd / "out").iterdir())
        self.assertEqual(written, [f"{odd}.sarif", f"{odd}.xml"])
        self.assertEqual(list(job.record.rglob("ran")), [])

    def test_args_are_split_like_shell_words(self) -> None:
        name = """it's "a b" $HOME"""
        self.write("mcpvouch.yml", suite("count", "hostile").replace('"count"', json.dumps(name), 1))
        job = self.job({"args": f"--timeout 30\n--filter {shlex.quote(name)}\n"}, outcome="success")
        self.assertEqual((job.outputs["passed"], job.outputs["failed"]), ("1", "0"))

    def test_paths_in_reports_start_at_the_repository(self) -> None:
        self.write("sub dir/mcpvouch.yml", suite("hostile"))
        shutil.copy(self.repository / "server.py", self.repository / "sub dir")
        job = self.job({"working-directory": "sub dir"}, outcome="failure")
        self.assertEqual(job.upload_attempts, ["mcpvouch/run/sub dir/mcpvouch.yml"])
        self.assertGreater(job.said("error", "file=sub dir/"), 0)
        self.assertIn('"sub%20dir/', (job.record / "uploaded.sarif").read_text())

    def test_values_hide_reaches_every_report(self) -> None:
        self.write("mcpvouch.yml", suite("private"))
        for values, shown in (("show", True), ("hide", False)):
            job = self.job({"values": values}, outcome="failure")
            for text in (job.log, *(p.read_text() for p in (job.record / "reports").iterdir())):
                self.assertEqual("s3cret" in text, shown, text)

    def test_command_needs_no_suite(self) -> None:
        passing = self.job({"command": DEMO}, outcome="success")
        drifting = self.job({"command": f"{DEMO} '--drift'"}, outcome="failure")
        self.assertEqual(drifting.outputs["exit-code"], "1")
        self.assertGreater(drifting.said("error", "SCHEMA-006"), 0)
        self.assertRegex(passing.upload_attempts[0], r"^mcpvouch/check/[0-9a-f]{8}$")
        self.assertNotEqual(passing.upload_attempts, drifting.upload_attempts)

    def test_explore_also_calls_the_tools_that_the_suite_leaves_out(self) -> None:
        self.write("mcpvouch.yml", suite("count"))
        self.job({}, outcome="success")
        job = self.job({"explore": "true", "args": "--allow hostile"}, outcome="failure")
        self.assertGreater(job.said("error", "SCHEMA-006"), 0, job.log)
        job = self.job({"explore": "true", "command": DEMO}, outcome="failure")
        self.assertEqual(job.said("error", "The input 'explore' belongs to the mode run"), 1)

    def test_the_default_inputs_leave_the_suites_settings_alone(self) -> None:
        settings = {"explore": {"allow": ["hostile"]}, "fail_on": "never", "sandbox": "off"}
        self.write("mcpvouch.yml", json.dumps({**json.loads(suite("count")), **settings}))
        self.assertGreater(self.job({}, outcome="success").said("error", "SCHEMA-006"), 0)
        self.job({"fail-on": "error"}, outcome="failure")
        self.job({"fail-on": "error", "explore": "false"}, outcome="success")

    def test_upstream_answers_for_the_api_from_each_file(self) -> None:
        self.write("wrapper.py", WRAPPER)
        for name, value in (("a", 1), ("b", "drift")):
            request = {"method": "GET", "url": f"https://api.test/{name}"}
            response = {"status": 200, "content": {"text": json.dumps({"n": value})}}
            entries = [{"request": request, "response": response}]
            self.write(f"{name} file.har", json.dumps({"log": {"entries": entries}}))
        inputs = {"command": "python3 wrapper.py", "upstream": "a file.har\nb file.har\n", "args": "--vary none"}
        job = self.job(inputs, outcome="failure")
        self.assertEqual((job.outputs["passed"], job.said("error", "SCHEMA-006")), ("1", 1))

    def test_url_reaches_a_server_that_command_starts(self) -> None:
        inputs = {"url": "http://127.0.0.1:8080/mcp", "args": "--allow count", "sandbox": "off"}
        job = self.job({**inputs, "command": "python3 server.py 8080"}, outcome="success")
        self.assertGreater(int(job.outputs["passed"]), 0)

    def test_baseline_reports_a_removed_tool(self) -> None:
        self.mcpvouch("snapshot", "--config", PASS["config"], "--output", "tools.json")
        inputs = {**PASS, "baseline": "tools.json"}
        self.job(inputs, outcome="success")

        snapshot = (self.repository / "tools.json").read_text()
        self.write("tools.json", snapshot.replace('"get_weather"', '"get_climate"'))
        job = self.job(inputs, outcome="failure")
        self.assertEqual(job.outputs["exit-code"], "1")
        self.assertGreater(job.said("error", "BREAK-"), 0)

    def test_merge_uploads_what_the_shards_may_not(self) -> None:
        self.write("mcpvouch.yml", suite("count", "hostile"))
        for index in (1, 2):
            shard = self.job({"args": f"--shard {index}/2", "fail-on": "never"}, outcome="success")
            self.assertEqual(shard.upload_attempts, [])
            shutil.copy(shard.record / "reports/mcpvouch.json", self.repository / f"{index}.json")
        job = self.job({"mode": "merge", "args": "1.json 2.json"}, outcome="failure")
        self.assertEqual((job.outputs["passed"], job.outputs["failed"]), ("1", "1"))
        self.assertEqual(job.upload_attempts, ["mcpvouch/merge"])

    def test_a_wrong_input_is_named(self) -> None:
        for name in ("mode", "explore", "upload-sarif", "working-directory", "binary"):
            with self.subTest(name):
                job = self.job({**PASS, name: "nonsense"}, outcome="failure")
                self.assertEqual(job.said("error", f"The input '{name}' is 'nonsense'"), 1)


class Install(ActionTest):
    """The action's own source is a crate that builds in a second and starts the real binary."""

    NAME = f"mcpvouch-1.2.3-{platform.machine()}-unknown-linux-musl"
    RELEASE = "/OWNER/mcpvouch/releases/download/v1.2.3"

    def source(self, version: str) -> None:
        self.write("Cargo.toml", f'[package]\nname = "mcpvouch"\nversion = "{version}"\nedition = "2024"\n')
        self.write(
            "src/main.rs",
            "use std::{env, os::unix::process::CommandExt, process::Command};\n"
            "fn main() {\n"
            f'    panic!("{{}}", Command::new(r#"{MCPVOUCH}"#).args(env::args().skip(1)).exec());\n'
            "}\n",
        )
        subprocess.run(["cargo", "generate-lockfile", "--quiet"], cwd=self.repository, check=True)

    def release(self, *, checksum: str | None = None) -> Path:
        """Publishes version 1.2.3, and returns a file that its program makes when it runs."""
        self.source("1.2.3")
        ran = self.home / "ran"
        program = f'#!/bin/sh\ntouch {shlex.quote(str(ran))}\nexec {shlex.quote(MCPVOUCH)} "$@"\n'
        entry = tarfile.TarInfo(f"{self.NAME}/mcpvouch")
        entry.size, entry.mode = len(program.encode()), 0o755
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.addfile(entry, io.BytesIO(program.encode()))
        checksum = checksum or hashlib.sha256(archive.getvalue()).hexdigest()
        sums = f"{'1' * 64}  another.tar.gz\n{checksum}  {self.NAME}.tar.gz\n"
        self.github.pages[f"{self.RELEASE}/SHA256SUMS"] = (200, sums.encode())
        self.github.pages[f"{self.RELEASE}/{self.NAME}.tar.gz"] = (200, archive.getvalue())
        return ran

    def test_a_release_is_downloaded(self) -> None:
        ran = self.release()
        self.job({**PASS, "binary": ""}, uses=RELEASED, outcome="success")
        self.assertTrue(ran.exists())
        self.assertEqual(os.listdir(self.cache), [])

    def test_a_wrong_checksum_stops_it(self) -> None:
        ran = self.release(checksum="0" * 64)
        job = self.job({**PASS, "binary": ""}, uses=RELEASED, outcome="failure")
        self.assertEqual(job.said("error", "The checksum of"), 1)
        self.assertFalse(ran.exists())
        self.assertEqual(os.listdir(self.cache), [])

    def test_a_failed_download_stops_it(self) -> None:
        self.release()
        self.github.pages[f"{self.RELEASE}/SHA256SUMS"] = (403, b"")
        job = self.job({**PASS, "binary": ""}, uses=RELEASED, outcome="failure")
        self.assertEqual(job.said("error", "HTTP 403"), 1)

    def test_without_a_release_it_builds(self) -> None:
        for version, reason in (("1.2.3-dev", "development"), ("1.2.3", "no public release")):
            with self.subTest(version):
                self.source(version)
                job = self.job({**PASS, "binary": ""}, uses=RELEASED, outcome="success")
                self.assertIn(reason, job.log)
                self.assertIn("Compiling", job.log)

    def test_a_build_is_cached_even_by_a_failing_job(self) -> None:
        self.source("1.2.3")
        self.assertIn("Compiling", self.job({**DRIFT, "binary": ""}, outcome="failure").log)
        self.assertNotIn("Compiling", self.job({**PASS, "binary": ""}, outcome="success").log)
        self.write("src/new.rs", "")
        self.assertIn("Compiling", self.job({**PASS, "binary": ""}, outcome="success").log)
