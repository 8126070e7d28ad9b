"""Installs pinned packages, and the runtimes that they need, into the user's cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "mcpvouch/public-servers"
NODE = ("nodejs=24.16.0",)
PYTHON = ("python=3.13.16", "uv=0.12.21")
# Dependencies are resolved as of this moment.
PUBLISHED_BEFORE = "2026-12-01T00:00:00Z"
# Makes the repository that a server is started in.
SEED = """
git init --quiet --initial-branch main
git config user.name Ada
git config user.email ada@example.com
printf '# Shop\\n\\nSells tea and cake.\\n' >README.md
git add . && git commit --quiet --message 'Describe the shop'
echo 'print("hello")' >hello.py
git add . && git commit --quiet --message 'Greet the customer'
"""


@dataclass(frozen=True)
class Package:
    """`registry` is npm, pypi, or github for a commit whose files are only read."""

    registry: str
    package: str
    version: str
    # Further requirements, for a package of PyPI's that breaks on the newest of its own.
    beside: Sequence[str] = field(default=(), kw_only=True)

    @property
    def slug(self) -> str:
        return f"{self.package.lstrip('@').replace('/', '-')}-{self.version}"

    def install(self) -> Path:
        fill = {
            "npm": partial(install_npm, [f"{self.package}@{self.version}"]),
            "pypi": partial(install_pypi, [f"{self.package}=={self.version}", *self.beside]),
            "github": partial(check_out, self),
        }[self.registry]
        return cached(f"{self.slug}-as-of-{PUBLISHED_BEFORE[:10]}", fill)

    def folder(self) -> Path:
        """The package's own files."""
        prefix = self.install()
        return prefix / "node_modules" / self.package if self.registry == "npm" else prefix

    def environment(self, home: str) -> dict[str, str]:
        """One with the package's programs on the PATH, and with nothing of the user's."""
        prefix = self.install()
        is_npm = self.registry == "npm"
        path = [prefix / "node_modules/.bin", runtime(NODE)] if is_npm else [prefix / "bin"]
        return {
            "HOME": home,
            "PATH": ":".join(map(str, [*path, os.defpath])),
            "LANG": "C.UTF-8",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
        }


def run(*command: str | Path, **options: Any) -> None:
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr, **options)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns a folder of the cache, which is filled unless an earlier run finished doing so."""
    prefix = CACHE / name
    if not (prefix / ".installed").exists():
        print(f"installing {name}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        fill(prefix)
        (prefix / ".installed").touch()
    return prefix


def runtime(packages: Sequence[str]) -> Path:
    def fill(prefix: Path) -> None:
        channel = ("--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *channel, *packages)

    return cached(packages[0].replace("=", "-"), fill) / "bin"


def install_npm(wanted: Sequence[str], prefix: Path) -> None:
    run(
        *("npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts"),
        *("--before", PUBLISHED_BEFORE, "--prefix", str(prefix), *wanted),
        env=os.environ | {"PATH": f"{runtime(NODE)}:{os.environ['PATH']}"},
    )


def install_pypi(wanted: Sequence[str], prefix: Path) -> None:
    tools = runtime(PYTHON)
    run(tools / "uv", "venv", "--quiet", "--python", tools / "python", prefix)
    run(
        *(tools / "uv", "pip", "install", "--quiet", "--python", prefix / "bin/python"),
        *("--exclude-newer", PUBLISHED_BEFORE, *wanted),
    )


def check_out(wanted: Package, prefix: Path) -> None:
    run("git", "init", "--quiet", prefix)
    url = f"https://github.com/{wanted.package}"
    run("git", "fetch", "--quiet", "--depth=1", url, wanted.version, cwd=prefix)
    run("git", "checkout", "--quiet", "FETCH_HEAD", cwd=prefix)
