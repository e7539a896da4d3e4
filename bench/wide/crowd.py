"""Many executors in one process, whose runs succeed at once, and what cases that use them have in common."""

from collections import Counter
from typing import Any

from .rig import Process, Rig, check, wait_until

CROWD_FLEET = "1"  # Fleet::crowd in bench/load/plan.h.

Job = dict[str, Any]


def jobs_named(prefix: str, count: int, **keys: object) -> list[Job]:
    return [{"name": f"{prefix}-{number}", "handler": "work", **keys} for number in range(count)]


def connected(rig: Rig) -> int:
    return int(rig.status()["executors"]["connected"])


def start_crowd(rig: Rig, executors: int) -> Process:
    token = rig.data / "executor.token"
    script = f'RETICK_SERVER=http://{rig.address} RETICK_TOKEN=$(cat "$0") exec "$@"'
    load_bench = rig.binary.with_name("load_bench")
    crowd = rig.start("sh", "-c", script, token, load_bench, "executors", CROWD_FLEET, str(executors), "0", "0", "late")
    wait_until(lambda: connected(rig) == executors, f"{executors} executors to connect")
    return crowd


def check_runs(rig: Rig, **expected: int) -> None:
    """How many runs have each status."""
    found = Counter(run["status"] for run in rig.items("runs"))
    check(found == Counter(expected), f"the runs {expected}, not {dict(found)}")
