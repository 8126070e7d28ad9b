"""A pull request to a private repository, checked out as actions/checkout does it."""

import json
import shutil

from harness import GIT_AUTHORIZATION, MCPVOUCH, ActionTest, Job

SOUND = """\
import json, os, sys

TOOL = {
    "name": "count_words",
    "inputSchema": {"type": "object", "properties": {}},
    "outputSchema": {"type": "object", "properties": {"total": {"type": "integer"}}},
    "annotations": {"readOnlyHint": True},
}

def call(name):
    if name == "count_words":
        total = len([])
        return {"content": [{"type": "text", "text": "ok"}], "structuredContent": {"total": total}}

open("environment.txt", "w").write(str(os.environ))
for request in map(json.loads, sys.stdin):
    info = {"serverInfo": {"name": "words", "version": "1"}, "capabilities": {"tools": {}}}
    result = {
        "initialize": {"protocolVersion": "2025-11-25", **info},
        "tools/list": {"tools": [TOOL]},
        "tools/call": call(request.get("params", {}).get("name")),
    }.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
DECLARED = "file=words.py,line=6,"
CHANGED = "file=words.py,line=12,"
UNSEEN = "did not see the pull request"
NOT_MOVED = "Findings are not moved"


class PullRequest(ActionTest):
    def setUp(self) -> None:
        """The branch breaks the handler. Meanwhile main edits the declaration, and sends no event."""
        super().setUp()
        base = self.commit(SOUND)
        self.git("switch --quiet --create topic")
        head = self.commit(SOUND.replace("len([])", "len([]) or None"))
        self.git("switch --quiet main")
        self.commit(SOUND.replace('"integer"', '"number"'))
        self.git("switch --quiet --create merge")
        self.git("merge --quiet --no-ff --no-edit topic")
        self.origin = self.github.repositories / "OWNER/server.git"
        self.git(f"clone --quiet --bare . {self.origin}")
        self.git(f"-C {self.origin} config uploadpack.allowFilter true")
        self.pull_request = {"number": 1, "base": {"sha": base}, "head": {"sha": head}}
        self.event = ("pull_request", {"number": 1, "pull_request": self.pull_request})

    def commit(self, source: str) -> str:
        self.write("words.py", source)
        self.git("add .")
        self.git("commit --quiet --message Edit")
        return self.git("rev-parse HEAD")

    def check_out(self, options: str) -> None:
        clone = self.home / "clone"
        self.git(f"clone --quiet --single-branch {options} file://{self.origin} {clone}")
        shutil.rmtree(self.repository)
        clone.rename(self.repository)
        self.git(f"remote set-url origin {self.github.address}/OWNER/server.git")

    def annotates(self, place: str, env: dict[str, str] | None = None, **inputs: str) -> Job:
        job = self.job({"command": "python3 words.py", **inputs}, outcome="failure", env=env)
        self.assertEqual(job.outputs["exit-code"], "1", job.log)
        self.assertEqual((job.said("error", place), job.said("error", "")), (1, 1), job.log)
        return job

    def test_a_depth_1_checkout_is_annotated_on_its_changed_line(self) -> None:
        self.check_out("--depth 1 --branch merge")
        self.assertEqual(self.git("rev-list --count --all"), "1")
        job = self.annotates(CHANGED)
        (result,) = json.loads((job.record / "uploaded.sarif").read_text())["runs"][0]["results"]
        places = result["locations"] + result["relatedLocations"]
        self.assertEqual([at["physicalLocation"]["region"]["startLine"] for at in places], [12, 6])
        for file in ("environment.txt", ".git/config"):
            self.assertNotIn(GIT_AUTHORIZATION, (job.record / "workspace" / file).read_text())
        self.assertNotIn(GIT_AUTHORIZATION, job.log)

    def test_credentials_that_the_checkout_kept_are_not_sent_twice(self) -> None:
        self.check_out("--depth 1 --branch merge")
        header = f"Authorization: {GIT_AUTHORIZATION}"
        self.git(f"config http.{self.github.address}/.extraheader '{header}'")
        self.annotates(CHANGED)

    def test_a_checkout_of_the_branch_is_compared_with_where_it_left_the_base(self) -> None:
        self.pull_request["base"] = {"sha": self.git("rev-parse main")}
        self.check_out("--depth 1 --branch topic")
        self.annotates(CHANGED)

    def test_a_partial_clone_gets_the_old_files(self) -> None:
        self.check_out("--depth 1 --filter blob:none --branch merge")
        self.annotates(CHANGED)

    def test_a_complete_history_stays_complete(self) -> None:
        self.pull_request["base"] = {"sha": self.git("rev-parse main")}
        self.check_out("--branch topic")
        self.assertFalse((self.annotates(CHANGED).record / "workspace/.git/shallow").exists())

    def test_a_failed_fetch_costs_one_notice(self) -> None:
        self.check_out("--depth 1 --branch merge")
        shutil.rmtree(self.origin)
        self.assertEqual(self.annotates(DECLARED).said("notice", NOT_MOVED), 1)

    def test_a_merge_queue_is_compared_with_its_base(self) -> None:
        group = {"base_sha": self.git("rev-parse main"), "head_sha": self.git("rev-parse merge")}
        self.event = ("merge_group", {"merge_group": group})
        self.check_out("--depth 1 --branch merge")
        self.annotates(CHANGED)

    def test_a_checkout_of_the_base_says_that_it_did_not_see_the_change(self) -> None:
        self.event = ("pull_request_target", self.event[1])
        self.check_out("--depth 1 --branch main")
        job = self.job({"command": "python3 words.py"}, outcome="success")
        self.assertEqual(job.said("warning", UNSEEN), 1, job.log)
        self.assertIn(UNSEEN, job.summary)

    def test_pull_request_target_with_the_branch_checked_out_sees_the_change(self) -> None:
        self.event = ("pull_request_target", self.event[1])
        self.check_out("--depth 1 --branch topic")
        self.assertNotIn(UNSEEN, self.annotates(CHANGED).log)

    def test_a_checkout_that_another_user_owns_is_read(self) -> None:
        self.check_out("--depth 1 --branch merge")
        self.annotates(CHANGED, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})

    def test_a_shallow_submodule_gets_its_earlier_commit(self) -> None:
        self.git("switch --quiet --create parent")
        self.git("rm --quiet words.py")
        self.write(".gitmodules", f'[submodule "lib"]\npath = lib\nurl = file://{self.origin}\n')
        self.git("add .gitmodules")
        for side, commit in (("base", "topic~"), ("head", "topic")):
            self.git(f"update-index --add --cacheinfo 160000,{self.git(f'rev-parse {commit}')},lib")
            self.git("commit --quiet --message Bump")
            self.pull_request[side] = {"sha": self.git("rev-parse HEAD")}
        self.git(f"push --quiet {self.origin} parent")
        self.check_out("--depth 1 --branch parent")
        self.git(f"clone --quiet --depth 1 --branch topic file://{self.origin} lib")
        self.git(f"-C lib remote set-url origin {self.github.address}/OWNER/server.git")
        self.annotates("file=lib/words.py,line=12,", command="python3 lib/words.py")

    def test_the_workflow_s_own_ref_is_kept(self) -> None:
        self.check_out("--depth 1 --branch merge")
        self.annotates(DECLARED, args="--changed-since HEAD")

    def test_a_release_that_lacks_the_flag_still_runs(self) -> None:
        self.check_out("--depth 1 --branch merge")
        old = self.home / "old"
        old.write_text(
            f'#!/bin/sh\ncase "$*" in *--help) exit ;; *--changed-since*) exit 2 ;; esac\nexec "{MCPVOUCH}" "$@"\n'
        )
        old.chmod(0o755)
        self.annotates(DECLARED, binary=str(old))
