"""Routes, queues, chains, retries, outages and catching up."""

import signal
import time
from datetime import UTC, datetime
from functools import partial

from ..case import case
from ..crowd import check_runs, jobs_named, start_crowd
from ..rig import Rig, check, wait_until
from .actions import wait_until_idle

ROUTES = ("round", "random", "lfu", "lru", "least-loaded", "failover", "busyover", "first", "last", "hash")


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def backfill(rig: Rig, jobs: int, slots: int, **keys: object) -> None:
    paused = jobs_named("job", jobs, cron="* * * * * ?", paused=True, **keys)
    rig.add_jobs(paused)
    first = datetime(2020, 1, 1, tzinfo=UTC).timestamp()
    span = {"from": timestamp(first), "to": timestamp(first + slots - 1)}
    with rig.measured():
        for job in paused:
            rig.api("POST", f"jobs/{job['name']}/backfill", span)
        wait_until_idle(rig)
    check_runs(rig, succeeded=jobs * slots)


def route_runs(route: str, rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, size)
    backfill(rig, 25, 400, route=route)


for name in ROUTES:
    case(f"routes: {name}, 10,000 runs on N executors", 200)(partial(route_runs, name))


@case("routes: broadcast, 5 times to N executors, queued on each", 200)
def broadcast(rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, size)
    rig.add_jobs(jobs_named("job", 1, route="broadcast", overlap_scope="executor"))
    with rig.measured():
        for _ in range(5):
            rig.api("POST", "jobs/job-0/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=5 * size)


def deep_queue(route: str, rig: Rig, size: int) -> None:
    """Each run of the root adds 100 triggers to each queue, far more than leave it meanwhile."""
    rig.serve()
    start_crowd(rig, 2)
    feeders = jobs_named("feeder", 100, after="root-0", overlap="allow", queue_depth=1000)
    parents = [feeder["name"] for feeder in feeders]
    queues = jobs_named("deep", 5, after=parents, route=route, overlap_scope="executor", queue_depth=10_000)
    rig.add_jobs(jobs_named("root", 1, overlap="allow") + feeders + queues)
    with rig.measured():
        for _ in range(size // 100):
            rig.api("POST", "jobs/root-0/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=size // 100 + size + 5 * size)


for name in "first", "busyover":
    case(f"queues: 5 that are N deep on each executor, by {name}", 100)(partial(deep_queue, name))


@case("after: create and run a chain of N", 200)
def long_chain(rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, 1)
    links = [job | {"after": f"job-{n - 1}"} if n else job for n, job in enumerate(jobs_named("job", size))]
    with rig.measured():
        rig.api("POST", "jobs", links[::-1])
        rig.api("POST", "jobs/job-0/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=size)


@case("after: put 100 jobs in front of a chain of N, singly", 10_000)
def edit_chain(rig: Rig, size: int) -> None:
    rig.serve()
    jobs = jobs_named("job", 100 + size)
    rig.add_jobs([job | {"after": f"job-{n - 1}"} if n > 100 else job for n, job in enumerate(jobs)])
    with rig.measured():
        for number in range(100, 0, -1):
            rig.api("PATCH", f"jobs/job-{number}", {"after": f"job-{number - 1}"})
        rig.api("PATCH", "jobs/job-0", {"after": jobs[-1]["name"]}, status=422)


@case("after: run a job that N follow", 5_000)
def wide_chain(rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, 4)
    rig.add_jobs(jobs_named("root", 1) + jobs_named("job", size, after="root-0"))
    with rig.measured():
        rig.api("POST", "jobs/root-0/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=size + 1)


@case("retries: N jobs fail 10 times each", 300)
def retry_storm(rig: Rig, size: int) -> None:
    rig.serve()
    rig.executor("without-the-handler")
    retries = {"retries": 9, "retry_delay": "1ms", "retry_backoff": "exponential", "retry_delay_max": "10ms"}
    rig.add_jobs([{"name": "root", "shell": "true"}, *jobs_named("job", size, after="root", **retries)])
    with rig.measured():
        rig.api("POST", "jobs/root/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=1, failed=10 * size)


@case("outage: all executors of N busy jobs die and return", 1_000)
def outage(rig: Rig, size: int) -> None:
    """These executors lack the handler, so each run fails at once, which costs the server what a success does."""
    rig.serve()
    executors = {name: rig.executor(name) for name in ("a", "b", "c", "d")}
    start = int(time.time()) + 3
    rig.add_jobs(jobs_named("job", size, every="1s", route="hash", start=timestamp(start), end=timestamp(start + 3)))
    time.sleep(max(0, start - time.time()))
    with rig.measured():
        for executor in executors.values():
            rig.stop(executor, signal.SIGKILL)
        wait_until(lambda: rig.status()["open_runs"] >= 2 * size, "two runs of each job to wait")
        for name in executors:
            rig.executor(name)
        time.sleep(max(0, start + 3.1 - time.time()))
        wait_until_idle(rig)
    runs = [run["status"] for run in rig.items("runs")]
    check(len(runs) == 4 * size and set(runs) <= {"failed", "lost"}, "each slot to reach an executor")


@case("backfill: N slots of each of 100 jobs", 50)
def backfill_slots(rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, 4)
    backfill(rig, 100, size)


@case("catch-up: N jobs run 50 of the 100 slots that they missed", 100)
def catch_up(rig: Rig, size: int) -> None:
    server = rig.serve()
    start = int(time.time()) + 3
    slots = {"every": "10ms", "start": timestamp(start), "end": timestamp(start + 0.995)}
    rig.add_jobs(jobs_named("job", size, misfire="all", misfire_limit=50, **slots))
    rig.stop_server(server)
    time.sleep(max(0, start + 6.1 - time.time()))  # A slot has misfired once it is 5 s late.
    with rig.measured():
        rig.serve()
        start_crowd(rig, 4)
        wait_until_idle(rig)
    check_runs(rig, succeeded=50 * size)
