"""A public server's own code in a scratch git repository, as its maintainer would have it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packages import NODE, Package, cached, run, runtime

OFFLINE = Path(__file__).resolve().parents[2] / ".ci/offline"
GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
# The exit codes with which a gate stops a pull request because of the server.
RED = (1, 3)
QUIET = subprocess.DEVNULL


@dataclass(frozen=True, kw_only=True)
class Server:
    name: str
    registry: str
    package: str
    version: str
    source: str
    command: str
    beside: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # A file in a package of npm's.
    openapi: dict[str, str] = field(default_factory=dict)

    def install(self) -> Path:
        def fill(prefix: Path) -> None:
            wanted = f"{self.package}@{self.version}"
            found = subprocess.check_output(["go", "mod", "download", "-json", wanted])
            copy(Path(json.loads(found)["Dir"]) / self.source, prefix / "source")
            run("go", "mod", "init", "example.com/server", cwd=prefix)
            run("go", "get", wanted, cwd=prefix)
            run("go", "mod", "tidy", cwd=prefix)

        if self.registry == "go":
            return cached(f"{self.name}-{self.version}", fill)
        return Package(self.registry, self.package, self.version, beside=self.beside).install()


@dataclass(frozen=True)
class Outcome:
    exit: int
    findings: list[dict[str, Any]]

    @property
    def errors(self) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if finding["level"] == "error"]


def copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    skipped = shutil.ignore_patterns("__pycache__", "*.map", "*.d.ts", "*_test.go", "*.test.js")
    shutil.copytree(source, target, ignore=skipped, copy_function=shutil.copyfile)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


class Checkout:
    """What mcpvouch prints and reports goes to `reports`. Nothing that runs here has a network."""

    def __init__(self, binary: Path, server: Server, folder: Path, reports: Path) -> None:
        self.binary, self.server, self.reports = binary.resolve(), server, reports
        self.repository, self.home = folder / "repository", folder / "home"
        self.env: dict[str, str] = {}
        shutil.rmtree(reports, ignore_errors=True)
        for new in (self.repository, self.home, reports):
            new.mkdir(parents=True)
        (self.repository / ".gitignore").write_text("__pycache__\n/node_modules\n/server\n*.db\n")
        self.git("init", "--quiet", "--initial-branch", "main")

    def lay_out(self, prefix: Path, files: Path | None = None) -> None:
        """`prefix` has the dependencies, and the server's own files too unless `files` does."""
        server, repository = self.server, self.repository
        path = f"{prefix / 'bin'}:{runtime(NODE)}:{os.environ['PATH']}"
        self.env = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8"}
        if server.registry == "npm":
            files = files or prefix / "node_modules" / server.package
            copy(files / server.source, repository / "src")
            shutil.copy(files / "package.json", repository)
            (repository / "node_modules").unlink(missing_ok=True)
            (repository / "node_modules").symlink_to(prefix / "node_modules")
        elif server.registry == "pypi":
            files = files or next(prefix.glob("lib/*/site-packages"))
            copy(files / server.source, repository / server.source)
            (repository / "main.py").write_text(f"from {server.source} import main\n\nmain()\n")
            # The sandbox keeps no bytecode, so the dependencies would be compiled in every start.
            self.succeeds(OFFLINE, *shlex.split(server.command), env=self.env | server.env)
            self.git("clean", "--quiet", "--force", "-dX")
        else:
            copy(prefix / "source", repository / "src")
            for name in ("go.mod", "go.sum"):
                shutil.copy(prefix / name, repository)
            self.build()
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def build(self) -> bool:
        if self.server.registry != "go":
            return True
        return self.succeeds("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "server", "./src")

    def succeeds(self, *command: str | Path, env: dict[str, str] | None = None) -> bool:
        return subprocess.call(command, cwd=self.repository, env=env, stdin=QUIET, stdout=QUIET, stderr=QUIET) == 0

    def git(self, *words: str) -> str:
        return subprocess.check_output([*GIT, *words], cwd=self.repository, text=True)

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def mcpvouch(self, name: str, *words: str | Path) -> int:
        log = self.reports / f"{name}.txt"
        with log.open("w") as output:
            streams: dict[str, Any] = {"stdin": QUIET, "stdout": output, "stderr": output}
            code = subprocess.call([OFFLINE, self.binary, *words], cwd=self.repository, env=self.env, **streams)
        if code != 0 and code not in RED:
            sys.exit(f"{self.server.name}, {name}: exit {code}\n{log.read_text()}")
        return code

    def init(self, *more: str) -> None:
        flags = [*more] + [f"--env={name}={value}" for name, value in self.server.env.items()]
        if openapi := self.server.openapi:
            folder = Package("npm", openapi["package"], openapi["version"]).folder()
            flags.append(f"--upstream={folder / openapi['file']}")
        self.commit("Add the server")
        self.mcpvouch("init", "init", *flags, "--", *shlex.split(self.server.command))
        self.commit("Add the gate")

    def gate(self, name: str, *flags: str) -> Outcome:
        report = self.reports / f"{name}.json"
        code = self.mcpvouch(name, "run", "--changed-since", "HEAD", "--json", report, *flags)
        return Outcome(code, json.loads(report.read_text())["findings"])

    def unsteadiness(self) -> list[str]:
        """What goes wrong with the unchanged server, right after `init`."""
        wrong = []
        if self.gate("unchanged").exit:
            wrong.append("red")
        original = self.repository
        self.repository = original.with_name("copy-at-another-path")
        shutil.copytree(original, self.repository, symlinks=True)
        (self.repository / "NOTES.md").write_text("One more file.\n")
        self.commit("Add notes")
        if self.gate("copy", "--no-explore").exit:
            wrong.append("red in a copy")
        self.mcpvouch("copy-accept", "run", "--accept")
        if self.git("status", "--porcelain"):
            (self.reports / "copy-accept.diff").write_text(self.git("diff"))
            wrong.append("`--accept` changes it")
        self.repository = original
        return wrong
