"""The `sandbox` input, and the one setting that the action changes on a runner."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, ActionTest

LIFTED = "-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"
WRITER = """
import json, sys
tool = {"name": "save", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object", "required": ["n"]}}
info = {"capabilities": {"tools": {}}, "serverInfo": {"name": "w", "version": "1"}}
results = {
    "initialize": {"protocolVersion": "2025-06-18", **info},
    "tools/list": {"tools": [tool]},
    "tools/call": {"content": [{"type": "text", "text": "saved"}], "structuredContent": {"n": 1}},
}
for message in map(json.loads, sys.stdin):
    result = results.get(message["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


class Input(ActionTest):
    def test_a_writer_is_called_unless_the_sandbox_is_off(self) -> None:
        self.write("writer.py", WRITER)
        inputs = {"command": "python3 writer.py", "upload-sarif": "false"}
        self.assertEqual(self.job(inputs, outcome="success").outputs["passed"], "1")
        self.assertEqual(self.job({**inputs, "sandbox": "off"}, outcome="failure").outputs["skipped"], "1")
        self.assertTrue(self.job({**inputs, "sandbox": "yes"}, outcome="failure").said("error", "Use auto, on or off"))


class AppArmor(unittest.TestCase):
    def sudo(self, *, restricted: str = "1", sudo_exits: int = 0, **variables: str) -> str:
        """Runs the step with stand-ins for sysctl and sudo, and returns what sudo was asked to do."""
        with tempfile.TemporaryDirectory() as name:
            asked = Path(name, "asked")
            asked.touch()
            for program, body in ("sysctl", f"echo {restricted}"), ("sudo", f'echo "$*" >>{asked}; exit {sudo_exits}'):
                Path(name, program).write_text(f"#!/bin/sh\n{body}\n")
                Path(name, program).chmod(0o755)
            env = {
                "PATH": f"{name}:{os.environ['PATH']}",
                "GITHUB_ACTION_PATH": str(ROOT),
                "RUNNER_OS": "Linux",
                "RUNNER_ENVIRONMENT": "github-hosted",
                "INPUT_SANDBOX": "",
            }
            subprocess.run(["bash", ROOT / "action/sandbox.sh"], env=env | variables, check=True, capture_output=True)
            return asked.read_text()

    def test_the_restriction_is_lifted_on_githubs_runner_and_a_refusal_fails_no_step(self) -> None:
        self.assertEqual([self.sudo(), self.sudo(sudo_exits=1)], [LIFTED, LIFTED])

    def test_nothing_is_changed_elsewhere_or_without_need(self) -> None:
        self.assertEqual(self.sudo(RUNNER_ENVIRONMENT="self-hosted"), "")
        self.assertEqual(self.sudo(RUNNER_ENVIRONMENT=""), "")
        self.assertEqual(self.sudo(INPUT_SANDBOX="off"), "")
        self.assertEqual(self.sudo(MCPVOUCH_SANDBOX="off"), "")
        self.assertEqual(self.sudo(restricted="0"), "")
