"""A release's own files, apart from its dependencies, which releases with the same requirements share."""

import hashlib
import json
import re
import tarfile
from functools import partial
from pathlib import Path

from packages import PUBLISHED_BEFORE, PYTHON, Package, cached, install_npm, install_pypi, run, runtime


def own_files(release: Package) -> Path:
    def fill(folder: Path) -> None:
        folder.mkdir(parents=True)
        if release.registry == "npm":
            run("npm", "pack", "--loglevel=error", f"{release.package}@{release.version}", cwd=folder)
            with tarfile.open(next(folder.glob("*.tgz"))) as archive:
                archive.extractall(folder, filter="data")
        else:
            tools = runtime(PYTHON)
            run(
                *(tools / "uv", "pip", "install", "--quiet", "--no-deps", "--python", tools / "python"),
                *("--target", folder / "package", f"{release.package}=={release.version}"),
            )

    return cached(f"{release.slug}-alone", fill) / "package"


def dependencies(release: Package) -> Path:
    files = own_files(release)
    if release.registry == "npm":
        declared = json.loads((files / "package.json").read_text())["dependencies"]
        wanted, fill = [f"{name}@{versions}" for name, versions in declared.items()], install_npm
    else:
        metadata = next(files.glob("*.dist-info/METADATA")).read_text()
        wanted, fill = re.findall(r"^Requires-Dist: (.*)", metadata, re.MULTILINE), install_pypi
        # A release from before version 2 of the SDK does not know that it cannot run on it.
        if not any(re.match(r"mcp\b.*>= ?2", requirement) for requirement in wanted):
            wanted.append("mcp<2")
    digest = hashlib.sha256(str([PUBLISHED_BEFORE, *sorted(wanted)]).encode()).hexdigest()
    return cached(f"dependencies-{digest[:12]}", partial(fill, wanted))
