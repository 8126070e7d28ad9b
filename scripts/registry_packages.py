"""Usage: registry_packages.py EXECUTABLE TARGET FOLDER

Wraps a built executable in a wheel and in two npm packages: the launcher, and that of TARGET's platform.
The same executable gives the same bytes.
"""

import base64
import gzip
import hashlib
import io
import json
import os
import re
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]


class Platform(NamedTuple):
    os: str
    cpu: str
    wheel_tags: str

    @property
    def npm_name(self) -> str:
        return f"@mcpvouch/cli-{self.os}-{self.cpu}"


PLATFORMS = {
    # A static executable runs with either libc.
    "x86_64-unknown-linux-musl": Platform("linux", "x64", "manylinux_2_17_x86_64.musllinux_1_1_x86_64"),
    "aarch64-unknown-linux-musl": Platform("linux", "arm64", "manylinux_2_17_aarch64.musllinux_1_1_aarch64"),
    "x86_64-apple-darwin": Platform("darwin", "x64", "macosx_10_12_x86_64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", "win_amd64"),
    # These need the glibc of the machine that built them, so their tag is one that PyPI refuses.
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", "linux_x86_64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", "linux_aarch64"),
}


class Entry(NamedTuple):
    name: str
    data: bytes
    mode: int = 0o644


def repository() -> str | None:
    """npm publishes from a workflow only if the package names that workflow's repository."""
    name = os.environ.get("GITHUB_REPOSITORY")
    return f"{os.environ['GITHUB_SERVER_URL']}/{name}" if name else None


def write_npm_package(folder: Path, name: str, fields: dict[str, object], entries: list[Entry]) -> None:
    manifest = {"name": name, **{key: CRATE[key] for key in ("version", "description", "license")}, **fields}
    if url := repository():
        manifest["repository"] = {"type": "git", "url": f"git+{url}.git"}
    common = [
        Entry("package.json", json.dumps(manifest, indent=2).encode() + b"\n"),
        Entry("LICENSE", (ROOT / "LICENSE").read_bytes()),
    ]
    # The name that `npm pack` gives.
    path = folder / f"{name.lstrip('@').replace('/', '-')}-{CRATE['version']}.tgz"
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as file, tarfile.open(fileobj=file, mode="w") as archive:
        for entry in common + entries:
            header = tarfile.TarInfo(f"package/{entry.name}")
            header.size, header.mode = len(entry.data), entry.mode
            archive.addfile(header, io.BytesIO(entry.data))


def write_npm_packages(folder: Path, executable: Entry, platform: Platform) -> None:
    # Yarn keeps a package in a zip file, from which nothing can be run, unless it asks to be unplugged.
    fields: dict[str, object] = {"os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    write_npm_package(folder, platform.npm_name, fields, [executable])
    fields = {
        "keywords": CRATE["keywords"],
        "bin": {"mcpvouch": "launcher.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {other.npm_name: CRATE["version"] for other in PLATFORMS.values()},
    }
    entries = [
        Entry("launcher.cjs", (ROOT / "scripts/launcher.cjs").read_bytes(), 0o755),
        Entry("README.md", (ROOT / "README.md").read_bytes()),
    ]
    write_npm_package(folder, "mcpvouch", fields, entries)


def python_version(version: str) -> str:
    """`1.2.0-rc.1` is `1.2.0rc1` in Python."""
    parts = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-(dev|alpha|beta|rc)\.?(\d*))?", version)
    if not parts:
        sys.exit(f"A wheel cannot have the version {version}. Its suffix must be -dev, -alpha.N, -beta.N or -rc.N.")
    release, stage, number = parts.groups()
    if not stage:
        return release
    return release + {"dev": ".dev", "alpha": "a", "beta": "b", "rc": "rc"}[stage] + (number or "0")


def write_wheel(folder: Path, executable: Entry, platform: Platform) -> None:
    version = python_version(CRATE["version"])
    stem = f"mcpvouch-{version}"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: mcpvouch",
        f"Version: {version}",
        f"Summary: {CRATE['description']}",
        f"Keywords: {','.join(CRATE['keywords'])}",
        f"License-Expression: {CRATE['license']}",
        "License-File: LICENSE",
        "Description-Content-Type: text/markdown",
    ]
    if url := repository():
        metadata.append(f"Project-URL: Repository, {url}")
    wheel = ["Wheel-Version: 1.0", "Generator: mcpvouch", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags.split(".")]
    entries = [
        # An installer puts these on the PATH as they are, so no Python runs in between.
        executable._replace(name=f"{stem}.data/scripts/{executable.name}"),
        Entry(f"{stem}.dist-info/METADATA", lines([*metadata, ""]) + (ROOT / "README.md").read_bytes()),
        Entry(f"{stem}.dist-info/WHEEL", lines(wheel)),
        Entry(f"{stem}.dist-info/licenses/LICENSE", (ROOT / "LICENSE").read_bytes()),
    ]
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{entry.name},sha256={digest(entry.data)},{len(entry.data)}" for entry in entries]
    entries.append(Entry(record, lines([*rows, f"{record},,"])))
    with zipfile.ZipFile(folder / f"{stem}-py3-none-{platform.wheel_tags}.whl", "w") as archive:
        for entry in entries:
            header = zipfile.ZipInfo(entry.name)
            header.external_attr = (0o100000 | entry.mode) << 16
            archive.writestr(header, entry.data, zipfile.ZIP_DEFLATED)


def lines(texts: list[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def main(binary: Path, target: str, folder: Path) -> None:
    if target not in PLATFORMS:
        sys.exit(f"There is no npm package or wheel for {target}. Add it to PLATFORMS in {__file__}.")
    executable = Entry(binary.name, binary.read_bytes(), 0o755)
    write_wheel(folder, executable, PLATFORMS[target])
    write_npm_packages(folder, executable, PLATFORMS[target])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
