"""Lists and searches of the history, replay, and the care of a data folder."""

import json
import resource
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ..case import case
from ..rig import Process, Rig, check
from .actions import wait_until_idle

SLOTS = 100
RUNS = 10_000


def minute(number: int) -> str:
    return (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)).isoformat()


def run_each(rig: Rig, jobs: int, slots: int) -> Process:
    """Each job runs that many times, and fails, as the executor lacks its handler."""
    server = rig.serve()
    rig.executor("one", "--concurrency", "1000")
    names = [f"job-{n}" for n in range(jobs)]
    rig.add_jobs([{"name": name, "cron": "* * * 1 *", "handler": "work", "paused": True} for name in names])
    for name in names:
        rig.api("POST", f"jobs/{name}/backfill", {"from": minute(0), "to": minute(slots - 1)})
    wait_until_idle(rig)
    return server


def serve_with_runs(rig: Rig, size: int) -> Process:
    return run_each(rig, size // SLOTS, SLOTS)


def ask_folder(rig: Rig, size: int, *arguments: str) -> str:
    rig.stop_server(serve_with_runs(rig, size))
    with rig.measured():
        return rig.cli(*arguments)


def ask_server(rig: Rig, *arguments: str) -> str:
    with rig.measured():
        return rig.cli(*arguments, "--server", f"http://{rig.address}")


@case("runs: all N as text, from the folder", RUNS)
def runs_as_text(rig: Rig, size: int) -> None:
    check(ask_folder(rig, size, "runs", "--limit", "0").count(" failed ") == size, "every run")


@case("runs: all N as JSON, through the server", RUNS)
def runs_as_json(rig: Rig, size: int) -> None:
    serve_with_runs(rig, size)
    check(ask_server(rig, "runs", "--json").count("\n") == size, "every run")


@case("runs: all, of N jobs that ran once, as JSON", RUNS)
def runs_of_many_jobs(rig: Rig, size: int) -> None:
    """Neighbours in the list are far apart among the jobs, so each page needs definitions from all over."""
    parents = [f"parent-{n}" for n in range(100)]
    server = rig.serve()
    rig.executor("one", "--concurrency", "1000")
    rig.add_jobs([{"name": name, "shell": "true"} for name in parents])
    rig.add_jobs([{"name": f"job-{n}", "after": parents[n % 100], "handler": "work"} for n in range(size)])
    for name in parents:
        rig.api("POST", f"jobs/{name}/run")
    wait_until_idle(rig)
    rig.stop_server(server)
    with rig.measured():
        runs = rig.cli("runs", "--json")
    check(runs.count('"cause":"after"') == size, "a run of each job")


@case("runs: one job's among N, by the API", RUNS)
def runs_of_one_job(rig: Rig, size: int) -> None:
    serve_with_runs(rig, size)
    with rig.measured():
        runs = list(rig.items("runs?job=job-50&status=failed"))
    check(len(runs) == SLOTS, "the job's runs")


@case("audit: the events of N runs as CSV, from the folder", RUNS // 2)
def audit_as_csv(rig: Rig, size: int) -> None:
    check(ask_folder(rig, size, "audit", "--format", "csv").count('"closed"') == size, "every run's end")


@case("audit: the events of N runs as text, from the folder", RUNS // 2)
def audit_as_text(rig: Rig, size: int) -> None:
    check(ask_folder(rig, size, "audit", "--limit", "0").count(" closed ") == size, "every run's end")


@case("audit: the events of N runs as JSON, through the server", RUNS // 2)
def audit_as_json(rig: Rig, size: int) -> None:
    serve_with_runs(rig, size)
    check(ask_server(rig, "audit", "--json").count('"kind":"closed"') == size, "every run's end")


@case("audit: a digest of N runs", RUNS)
def digest(rig: Rig, size: int) -> None:
    check(" sha256=" in ask_folder(rig, size, "audit", "digest"), "a digest")


@case("missed: all of N paused jobs as JSON, through the server", 10_000)
def missed(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs([{"name": f"job-{n}", "every": "100ms", "handler": "work", "paused": True} for n in range(size)])
    time.sleep(0.2)
    check(ask_server(rig, "missed", "--json").count('"reason":"paused"') == size, "a stretch for each job")


@case("why: each of a job's N slots, from the folder", 500)
def why_each(rig: Rig, size: int) -> None:
    run_each(rig, 1, size)
    with rig.measured():
        slots = rig.cli("why", "job-0", "--since", minute(0), "--until", minute(size - 1), "--each", "--json")
    check(slots.count('"outcome":"failed"') == size, "every slot")


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@case("replay: verify N runs", RUNS)
def verify(rig: Rig, size: int) -> None:
    rig.stop_server(serve_with_runs(rig, size))
    before = cpu_of_children()
    with rig.measured():
        answer = rig.cli("replay", "verify", "--json")
    check(json.loads(answer)["verified"], "the journal to verify")
    if rig.figures:  # The command works in a child process, which the meter does not see.
        rig.figures = replace(rig.figures, cpu_s=cpu_of_children() - before)


@case("replay: the state after N runs", RUNS)
def state(rig: Rig, size: int) -> None:
    check(json.loads(ask_folder(rig, size, "replay", "state", "--json"))["jobs"]["total"] == size // SLOTS, "every job")


@case("replay: what if one job had retries, among N runs", RUNS)
def what_if(rig: Rig, size: int) -> None:
    answer = ask_folder(rig, size, "replay", "what-if", "job-50", "--retries", "1", "--json")
    check(json.loads(answer)["total"] >= SLOTS, "each of its slots to change")


@case("replay: export N runs, redacted", RUNS)
def export(rig: Rig, size: int) -> None:
    ask_folder(rig, size, "replay", "export", "all.retick", "--redact")
    rig.cli("replay", "verify", "--data", "all.retick")


@case("storage: back up and restore N runs", RUNS)
def backup_and_restore(rig: Rig, size: int) -> None:
    serve_with_runs(rig, size)
    with rig.measured():
        rig.cli("backup", "backup")
        rig.cli("restore", "backup", "--data", "restored")
    check(json.loads(rig.cli("runs", "--limit", "1", "--json", "--data", "restored"))["id"] == size, "the last run")


@case("storage: salvage N runs", RUNS)
def salvage(rig: Rig, size: int) -> None:
    ask_folder(rig, size, "salvage", "--force")
    check(json.loads(rig.cli("runs", "--limit", "1", "--json"))["id"] == size, "the last run")


@case("commands: N calls of `retick status`", 20)
def start_up(rig: Rig, size: int) -> None:
    rig.serve()
    with rig.measured():
        answers = [rig.cli("status", "--json") for _ in range(size)]
    check(all(json.loads(answer)["jobs"] == 0 for answer in answers), "a status from each")
