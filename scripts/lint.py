"""Runs each language's formatter and checkers for ./dev lint. Usage: lint.py BUILD_FOLDER [FILE...]

clang-tidy is slow, so each pass is remembered outside the checkout, under a hash of all that decides it: the source
and all it includes, its flags, .clang-tidy and the tool. The checkout's own path is left out, so clones share passes.
"""

import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import toolchains
from toolchains import ROOT

Command = dict[str, str]  # An entry of compile_commands.json.

CACHE = toolchains.CACHE / "lint"
CACHE_SECONDS = 30 * 24 * 3600
JOBS = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]


def project_files() -> Iterator[Path]:
    for folder, subfolders, names in os.walk(ROOT):
        skipped = {"node_modules"} | ({".git", ".cache", "build"} if Path(folder) == ROOT else set())
        subfolders[:] = sorted(set(subfolders) - skipped)
        yield from (path for name in sorted(names) if (path := Path(folder, name)).is_file())


def is_shell(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".sh" or re.match(rb"#!.*\b(ba)?sh\b", file.readline(100)) is not None


def passes(command: Sequence[str | Path], files: Sequence[Path], cwd: Path = ROOT) -> bool:
    return not files or subprocess.run([*command, *files], cwd=cwd, check=False).returncode == 0


def check_python(files: list[Path]) -> dict[str, bool]:
    if not files:
        return {}
    tools = toolchains.python_tools(ROOT / "scripts" / "requirements.txt")
    typed = [path for path in files if not path.is_relative_to(ROOT / "tests")]
    return {
        "ruff check": passes([tools / "ruff", "check", "--quiet", "--no-cache"], files),
        "ruff format": passes([tools / "ruff", "format", "--quiet", "--no-cache", "--diff"], files),
        "mypy": passes([tools / "mypy", "--strict", "--no-error-summary", f"--cache-dir={os.devnull}"], typed),
    }


def check_go(files: list[Path]) -> dict[str, bool]:
    if not files:
        return {}
    # gofmt's exit status does not say whether it would change anything.
    gofmt = subprocess.run(["gofmt", "-d", *files], stdout=subprocess.PIPE, text=True, check=False)
    print(gofmt.stdout, end="", flush=True)
    return {
        "gofmt": gofmt.returncode == 0 and not gofmt.stdout,
        "go vet": all(passes(["go", "vet"], [folder], folder) for folder in {path.parent for path in files}),
    }


def check_java(files: list[Path]) -> dict[str, bool]:
    if not files:
        return {}
    with tempfile.TemporaryDirectory() as classes:
        try:
            toolchains.build_java(Path(classes))
        except subprocess.CalledProcessError as error:
            return {error.cmd[0]: False}
    return {"javac": True}


def scan_includes(commands: list[Command]) -> dict[Path, set[Path]]:
    """Maps each source to the files that clang reads for it. One that does not preprocess is left out."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(commands, database)
        database.flush()
        scanner = ["clang-scan-deps-19", "-format=experimental-full", "-j", str(JOBS), "-compilation-database"]
        scan = subprocess.run([*scanner, database.name], stdout=subprocess.PIPE, check=False)
    includes: dict[Path, set[Path]] = {}
    for unit in json.loads(scan.stdout)["translation-units"]:
        for command in unit["commands"]:
            includes.setdefault(resolve(command["input-file"]), set()).update(map(resolve, command["file-deps"]))
    return includes


@functools.cache
def resolve(name: str) -> Path:
    return Path(name).resolve()


@functools.cache
def digest(path: Path, _modified: int | None) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"<root>")).hexdigest()


@functools.cache
def tool_version() -> list[str]:
    # The rest of --version names the host's CPU, and a distribution's rebuild shows only in the program's bytes.
    version = subprocess.run([TIDY[0], "--version"], capture_output=True, text=True, check=True).stdout
    return [re.findall(r"version \S+", version)[0], digest(resolve(shutil.which(TIDY[0])), None)]


def cache_entry(commands: list[Command], includes: set[Path]) -> Path:
    files = [f"{path} {digest(path, path.stat().st_mtime_ns)}" for path in includes | {ROOT / ".clang-tidy"}]
    facts = [*tool_version(), *TIDY, *(command["command"] for command in commands), *files]
    portable = sorted(re.sub(re.escape(str(ROOT)) + r"(?![\w.-])", "<root>", fact) for fact in facts)
    return CACHE / hashlib.sha256("\n".join(portable).encode()).hexdigest()


def tidy(build: Path, source: Path, commands: list[Command], includes: set[Path]) -> tuple[str, str]:
    """Returns the outcome and what clang-tidy said."""
    entry = cache_entry(commands, includes) if includes else None
    if entry and entry.exists():
        entry.touch()
        return "cached", ""
    run = subprocess.run([*TIDY, f"-p={build}", source], capture_output=True, text=True, errors="replace", check=False)
    if run.returncode != 0:
        return "failed", run.stdout + run.stderr
    if entry and entry == cache_entry(commands, includes):  # Otherwise a file was edited meanwhile.
        entry.touch()
    return "passed", ""


def tidy_all(build: Path, files: list[Path]) -> bool:
    commands: dict[Path, list[Command]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        commands.setdefault(resolve(command["file"]), []).append(command)
    includes = scan_includes([command for unit in commands.values() for command in unit])

    # A file is checked as part of the lightest unit that includes it. So is one that does not preprocess.
    units = commands.keys() - includes.keys()
    strays = []
    for path in files:
        users = [unit for unit in includes if path in includes[unit]]
        if users and units.isdisjoint(users):
            units.add(min(users, key=lambda unit: (len(includes[unit]), unit)))
        elif not users and path.suffix == ".cc":
            strays.append(path)
            print(f"{path}: error: no CMake target builds this file")

    outcomes = []
    with ThreadPoolExecutor(JOBS) as pool:
        # The heaviest go first, so that no core is left idle at the end.
        order = sorted(units, key=lambda source: -len(includes.get(source, ())))
        runs = {
            pool.submit(tidy, build, source, commands[source], includes.get(source, set())): source for source in order
        }
        try:
            for run in as_completed(runs):
                outcome, output = run.result()
                outcomes.append(outcome)
                if outcome != "cached":
                    print(f"{output}[{len(outcomes)}/{len(runs)}] {outcome}: {os.path.relpath(runs[run])}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print("clang-tidy: " + ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("passed", "cached", "failed")))
    return not strays and "failed" not in outcomes


def prune_cache() -> None:
    for entry in CACHE.iterdir():
        if entry.stat().st_mtime < time.time() - CACHE_SECONDS:
            entry.unlink(missing_ok=True)


def main(build: str, *names: str) -> None:
    files = [resolve(name) for name in names] or list(project_files())
    for path in files:
        if not path.is_file():
            sys.exit(f"lint: {path} is not a file")

    def ending(*suffixes: str) -> list[Path]:
        return sorted({path for path in files if path.suffix in suffixes})

    CACHE.mkdir(parents=True, exist_ok=True)
    results = {
        "clang-format": passes(["clang-format-19", "--dry-run", "--Werror"], ending(".cc", ".h", ".java")),
        "shellcheck": passes(["shellcheck", "--external-sources"], [path for path in files if is_shell(path)]),
        **check_python(ending(".py")),
        **check_go(ending(".go")),
        **check_java(ending(".java")),
        "clang-tidy": tidy_all(Path(build), [*ending(".cc"), *ending(".h")]),
    }
    prune_cache()
    if failed := [tool for tool, passed in results.items() if not passed]:
        sys.exit(f"lint: failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
