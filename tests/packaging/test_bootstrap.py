"""The set-up script's decisions, against a pip that only records what it is asked."""

import ctypes
import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOCK = (ROOT / "packaging" / "requirements.lock").read_text()
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="decisions that only Linux faces")


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    specification = importlib.util.spec_from_file_location("bootstrap", ROOT / "packaging" / "bootstrap.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CMAKE_ARGS", raising=False)
    return module


@pytest.fixture
def machine(bootstrap, tmp_path):
    """Makes a bare environment where pip fails for commands that hold any of the `failing` words."""

    class Recording(bootstrap.Environment):
        def __init__(self, *failing, makers_wheel_loads=True):
            super().__init__(tmp_path / "venv")
            self.failing, self.makers_wheel_loads = failing, makers_wheel_loads
            self.commands, self.flags = [], None

        def has(self, package):
            return False

        def runs(self, code):
            return self.makers_wheel_loads or not self.commands or ".whl" in self.commands[-1]

        def pip(self, *arguments, quiet=False, CMAKE_ARGS=None):
            self.commands.append(command := " ".join(map(str, arguments)))
            if any(re.search(word, command) for word in self.failing):
                return False
            if arguments[0] == "wheel":
                self.flags = CMAKE_ARGS
                Path(arguments[arguments.index("--wheel-dir") + 1], "llama.whl").touch()
            return True

    return Recording


@linux_only
def test_torch_is_the_cpu_build_and_comes_before_anything_that_needs_it(bootstrap, machine):
    bootstrap.set_up(environment := machine(), "citewell.whl")
    torch, llama, rest = environment.commands
    assert torch.endswith("torch==2.13.0+cpu")
    assert "--index-url" not in torch
    assert "--no-deps" in torch and "--no-deps" in llama
    assert rest == f"install --constraint {bootstrap.LOCK} citewell.whl"


@linux_only
def test_torch_comes_from_its_makers_where_pip_has_none(bootstrap, machine):
    bootstrap.install_torch(environment := machine(r"\d torch=="))
    assert environment.commands[-1].endswith(f"{bootstrap.TORCH_CPU_INDEX} torch==2.13.0+cpu")


@linux_only
def test_without_a_cpu_torch_nothing_else_is_installed(bootstrap, machine):
    with pytest.raises(bootstrap.SetupError, match="PIP_FIND_LINKS"):
        bootstrap.set_up(environment := machine("torch=="), "citewell.whl")
    assert all(command.endswith("+cpu") for command in environment.commands)


@linux_only
@pytest.mark.parametrize(("failing", "loads"), [(["abetlen"], True), ([], False)])
def test_llama_is_compiled_once_where_no_wheel_works(bootstrap, machine, monkeypatch, failing, loads):
    monkeypatch.setattr(bootstrap, "missing_compiler", lambda: None)
    bootstrap.install_llama(first := machine(*failing, makers_wheel_loads=loads))
    assert "-DGGML_NATIVE=OFF" in first.flags
    bootstrap.install_llama(second := machine())
    assert second.commands == first.commands[-1:]


@linux_only
def test_the_users_flags_come_last_and_skip_ready_made_wheels(bootstrap, machine, monkeypatch):
    monkeypatch.setattr(bootstrap, "missing_compiler", lambda: None)
    monkeypatch.setenv("CMAKE_ARGS", "-DGGML_NATIVE=ON")
    bootstrap.install_llama(environment := machine())
    assert environment.commands[0].startswith("wheel")
    assert environment.flags.endswith("-DGGML_NATIVE=ON")


@linux_only
def test_a_bundle_gets_the_portable_llama_whatever_the_builder_prefers(bootstrap, machine, monkeypatch):
    environment = machine()
    environment.create = lambda afresh=False: environment.folder.mkdir(exist_ok=True)
    monkeypatch.setattr(bootstrap, "Environment", lambda folder: environment)
    monkeypatch.setattr(bootstrap, "missing_compiler", lambda: None)
    monkeypatch.setenv("CMAKE_ARGS", "-DGGML_NATIVE=ON")
    bootstrap.set_up_for_bundle(environment.folder)
    assert environment.flags == bootstrap.LLAMA_FLAGS
    assert not any("abetlen" in command or "--editable" in command for command in environment.commands)


@linux_only
def test_a_missing_compiler_is_named(bootstrap, machine, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(bootstrap.SetupError, match="build-essential"):
        bootstrap.install_llama(machine("abetlen"))


@linux_only
def test_a_missing_qt_library_is_named_with_its_package(bootstrap, monkeypatch):
    def load(name):
        if "cursor" in name:
            raise OSError

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    bootstrap.check_qt_libraries(window=False)
    with pytest.raises(bootstrap.SetupError, match=r"libxcb-cursor\.so\.0.*apt install libxcb-cursor0$"):
        bootstrap.check_qt_libraries(window=True)


def test_set_up_is_repeated_only_when_its_inputs_change(bootstrap, tmp_path, monkeypatch):
    def set_up(environment, *requirement):
        environment.python.parent.mkdir(parents=True, exist_ok=True)
        environment.python.touch()
        installed.append(requirement[-1].removeprefix(str(tmp_path)))

    installed, project = [], Path(shutil.copy(ROOT / "pyproject.toml", tmp_path))
    monkeypatch.setattr(bootstrap, "ROOT", tmp_path)
    monkeypatch.setattr(bootstrap, "set_up", set_up)
    for extra in ("", "", "[dev]", "[dev]", ""):
        bootstrap.set_up_checkout(extra)
    assert installed == ["", "[dev]"]
    project.write_text("# changed")
    bootstrap.set_up_checkout("")
    assert installed == ["", "[dev]", ""]


def test_a_folder_with_other_files_is_left_alone(bootstrap, tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(bootstrap.SetupError, match="holds other files"):
        bootstrap.Environment(tmp_path).create()


def test_the_load_check_needs_no_other_package(bootstrap, tmp_path):
    shutil.copytree(Path(importlib.util.find_spec("llama_cpp").origin).parent, tmp_path / "llama_cpp")
    check = [sys.executable, "-S", "-c", bootstrap.LLAMA_LOADS]
    assert subprocess.run(check, cwd=tmp_path).returncode == 0
    for library in tmp_path.glob("llama_cpp/lib/*llama.*"):
        library.write_bytes(b"for another system")
    assert subprocess.run(check, cwd=tmp_path, capture_output=True).returncode == 1


def test_the_lock_covers_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in sum(project["optional-dependencies"].values(), project["dependencies"]):
        name = re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")
        assert f"\n{name}==" in LOCK, "Run: python3 packaging/bootstrap.py lock"


def test_the_lock_holds_only_versions_and_no_cuda():
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+( ; [^/]+)?", line) for line in LOCK.splitlines()[1:])
    assert not re.search("nvidia|cuda|triton", LOCK)


def test_the_packaging_folder_does_not_hide_the_library():
    assert not (ROOT / "packaging" / "__init__.py").exists()
