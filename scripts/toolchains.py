"""Fetches pinned Python and Java libraries into a cache outside the checkout, and compiles our Java programs."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "retick"
EXECUTORS = ROOT / "tests" / "interop" / "programs"
# Each version of xxl-job-core that is tested, and the folder of the adapter that fits it.
XXL_JOB_CORE = {"2.2.0": "2.2", "2.4.1": "later", "3.1.1": "later", "3.3.2": "later"}


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, check=True)


def cached(recipe: Path, variant: str, fill: Callable[[Path], None]) -> Path:
    """Returns a folder that was filled once for this recipe, even if an earlier try broke off or another runs now."""
    folder = CACHE / "libraries" / hashlib.sha256(recipe.read_bytes() + variant.encode()).hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            print(f"dev: fetching what {recipe.relative_to(ROOT)} names", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / "complete").touch()
    return folder


def python_tools(requirements: Path) -> Path:
    """Returns the folder of programs of a virtual environment with these requirements."""

    def fill(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin" / "pip", "install", "--quiet", "--requirement", requirements)

    return cached(requirements, sys.executable + sys.version, fill) / "bin"


def compile_java(output: Path, pom: Path, sources: list[Path], *settings: str) -> None:
    """Leaves the classes in `output`, and the libraries that the POM names in its `libraries`."""

    def fill(folder: Path) -> None:
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        run("mvn", "--batch-mode", "--quiet", "--file", pom, goal, f"-DoutputDirectory={folder}", *settings)

    libraries = cached(pom, " ".join(settings), fill)
    output.mkdir()
    (output / "libraries").symlink_to(libraries)
    run("javac", "-Xlint:all", "-Werror", "-proc:none", "-cp", f"{libraries}/*", "-d", output, *sources)


def build_java(output: Path) -> None:
    """Compiles the Dubbo example, and the executor once for each version of its library, into folders of `output`."""
    dubbo = ROOT / "examples" / "dubbo"
    compile_java(output / "dubbo", dubbo / "pom.xml", sorted(dubbo.glob("src/**/*.java")))
    java = EXECUTORS / "java"
    for version, adapter in XXL_JOB_CORE.items():
        sources = [*sorted(java.glob("*.java")), java / adapter / "Adapter.java"]
        compile_java(output / f"java-{version}", java / "pom.xml", sources, f"-Dxxl.version={version}")
