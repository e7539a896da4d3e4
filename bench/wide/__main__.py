"""usage: python3 -m wide BINARY [TEXT]    Runs the cases whose names contain TEXT, and prints a row for each."""

import importlib
import pkgutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from . import cases
from .case import CASES, Case
from .meter import Figures
from .rig import CaseFailedError, Rig

FACTOR = 10
COLUMNS = ("N", "wall ms", "CPU ms", "heap MiB", "stall ms")


def run(binary: Path, case: Case, size: int) -> Figures:
    with tempfile.TemporaryDirectory(prefix="wide-") as folder, closing(Rig(binary, Path(folder))) as rig:
        try:
            case.body(rig, size)
        except (CaseFailedError, OSError) as failure:
            log = rig.folder / "log"
            tail = log.read_text(errors="replace")[-1000:] if log.exists() else ""
            raise CaseFailedError(f"at {size:,}: {failure}\n{tail}") from failure
        if rig.figures is None:
            raise CaseFailedError("it measured nothing")
        return rig.figures


def cells(size: int, figures: Figures) -> list[str]:
    stall = "-" if figures.stall_s is None else f"{figures.stall_s * 1000:,.0f}"
    numbers = (size, figures.wall_s * 1000, figures.cpu_s * 1000, figures.heap_mib)
    return [*(f"{number:,.0f}" for number in numbers), stall]


def main(binary: str, text: str = "") -> None:
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    chosen = [case for case in CASES if text in case.name]
    if not chosen:
        sys.exit(f"no case has {text!r} in its name")
    width = max(len(case.name) for case in chosen)

    def print_row(name: str, row: list[str]) -> None:
        print(name.ljust(width), *(cell.rjust(9) for cell in row), flush=True)

    print_row("", [*COLUMNS, *COLUMNS, "CPU grew"])
    failed = 0
    for case in chosen:
        try:
            usual, large = (run(Path(binary).resolve(), case, size) for size in (case.size, case.size * FACTOR))
        except CaseFailedError as failure:
            print_row(case.name, [f"FAILED {failure}"])
            failed += 1
            continue
        growth = f"{large.cpu_s / usual.cpu_s:.1f}x"
        print_row(case.name, [*cells(case.size, usual), *cells(case.size * FACTOR, large), growth])
    if failed:
        sys.exit(f"{failed} of {len(chosen)} cases failed")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
