"""Gathers the licences of what a bundle holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).parent
NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
CODE_SUFFIXES = (".py", ".pyc", ".pyi")
# Their texts are in `licences`, or are our own licence.
GIVEN_ANYWAY = re.compile(r"Apache|LGPL-3\.0")


def distributions(modules: Iterable[str]) -> list[metadata.Distribution]:
    owners = metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())}
    return [metadata.distribution(name) for name in sorted(names, key=str.lower)]


def write(folder: Path, packages: list[metadata.Distribution], debian_libraries: Iterable[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "licences", folder)
    shutil.copy(HERE.parent / "LICENSE", folder / "Citewell.txt")
    python = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"))
    shutil.copy(python / "LICENSE.txt", folder / "Python.txt")
    rows = [_add_package(folder, package) for package in packages if package.name != "citewell"]
    rows += sorted({_add_debian_library(folder, library) for library in debian_libraries})
    with (folder / "README.txt").open("a", encoding="utf-8") as index:
        index.writelines(["\n", *(f"{name:44}{version:20}{licence}\n" for name, version, licence in rows)])


def _add_package(folder: Path, package: metadata.Distribution) -> tuple[str, str, str]:
    texts = [file for file in package.files or () if _is_notice(file)]
    licence = _licence(package)
    if not texts and not GIVEN_ANYWAY.search(licence):
        raise SystemExit(f"{package.name} has no text of its licence ({licence}), so it cannot be shipped.")
    for text in texts:
        # Without their first folders, which would make paths too long for Windows.
        _copy(
            Path(text.locate()),
            folder / package.name / "-".join(p for p in text.parts[1:] if p != "licenses"),
        )
    return package.name, package.version, licence


def _is_notice(file: metadata.PackagePath) -> bool:
    return bool(NOTICE.search(str(file))) and file.suffix not in CODE_SUFFIXES


def _licence(package: metadata.Distribution) -> str:
    fields = package.metadata
    classified = [
        c.rpartition(" :: ")[2] for c in fields.get_all("Classifier", []) if c.startswith("License")
    ]
    stated = fields.get("License-Expression") or " / ".join(classified) or fields.get("License")
    return (stated or "See its folder").strip().splitlines()[0]


def _add_debian_library(folder: Path, library: str) -> tuple[str, str, str]:
    found = subprocess.check_output(["dpkg-query", "--search", f"*/{library}"], text=True)
    package = found.partition(":")[0]
    _copy(Path("/usr/share/doc", package, "copyright"), folder / package / "copyright")
    return package, "", "See its folder"


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copy(source, target)
