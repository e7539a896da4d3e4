"""Creating, changing, listing and removing jobs, groups and executors."""

import json
import signal

from ..case import case
from ..crowd import Job, check_runs, connected, jobs_named, start_crowd
from ..rig import Rig, check, wait_until
from .actions import wait_until_idle

PARAM = "p" * 65536


def daily_jobs(count: int) -> list[Job]:
    return [job | {"cron": f"{n % 60} {n // 60 % 24} * * *"} for n, job in enumerate(jobs_named("job", count))]


@case("jobs: create N in one array", 20_000)
def create_array(rig: Rig, size: int) -> None:
    rig.serve()
    body = json.dumps(daily_jobs(size)).encode()
    with rig.measured():
        answer = rig.request("POST", "jobs", body)
    check(len(json.loads(answer)) == rig.status()["jobs"] == size, "every job")


@case("jobs: create, edit, pause and remove 100, singly, among N", 20_000)
def change_singly(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size))
    with rig.measured():
        for job in jobs_named("single", 100, every="1h"):
            path = f"jobs/{job['name']}"
            rig.api("POST", "jobs", job)
            rig.api("PATCH", path, {"cron": "0 3 * * *"})
            check(rig.api("POST", f"{path}/pause")["state"] == "paused", "a paused job")
            rig.api("DELETE", path)
    check(rig.status()["jobs"] == size, "only the other jobs")


@case("jobs: list N with the CLI", 10_000)
def list_jobs(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size))
    with rig.measured():
        listed = rig.cli("job", "list", "--json")
    check(listed.count("\n") == size, "a line for each job")


@case("jobs: search N for one, 10 times", 20_000)
def search_jobs(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size) + jobs_named("needle", 1))
    with rig.measured():
        for _ in range(10):
            check([job["name"] for job in rig.items("jobs?search=NEEDLE")] == ["needle-0"], "the one job")


@case("jobs: create N with 64 KiB parameters, and run each", 200)
def large_parameters(rig: Rig, size: int) -> None:
    rig.serve()
    start_crowd(rig, 1)
    with rig.measured():
        rig.add_jobs(jobs_named("root", 1) + jobs_named("job", size, param=PARAM, after="root-0"), at_once=100)
        rig.api("POST", "jobs/root-0/run")
        wait_until_idle(rig)
    check_runs(rig, succeeded=size + 1)


@case("groups: pause and resume one of N jobs", 20_000)
def pause_large_group(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size))
    with rig.measured():
        for action, has_slot in ("pause", False), ("resume", True):
            rig.api("POST", f"groups/default/{action}")
            check(bool(rig.api("GET", f"jobs/job-{size - 1}")["next"]) == has_slot, f"the {action} to reach the job")


@case("groups: pause and resume a small one 50 times, among N jobs", 20_000)
def pause_small_group(rig: Rig, size: int) -> None:
    rig.serve()
    rig.api("POST", "groups", {"name": "small"})
    rig.add_jobs(daily_jobs(size) + jobs_named("few", 10, group="small", every="1h"))
    with rig.measured():
        for action, has_slot in [("pause", False), ("resume", True)] * 50:
            rig.api("POST", f"groups/small/{action}")
            check(bool(rig.api("GET", "jobs/few-9")["next"]) == has_slot, f"the {action} to reach the job")


@case("groups: add N, and list them with the CLI", 200)
def list_groups(rig: Rig, size: int) -> None:
    rig.serve()
    with rig.measured():
        for number in range(size):
            rig.api("POST", "groups", {"name": f"group-{number}"})
        listed = rig.cli("group", "list", "--json")
    check(listed.count("\n") == size + 1, "a line for each group")


@case("executors: N join, are listed and leave, under hashed runs", 400)
def join_and_leave(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(jobs_named("job", 5, every="10ms", route="hash"))
    with rig.measured():
        crowd = start_crowd(rig, size)
        wait_until(lambda: rig.api("GET", "runs?status=succeeded&limit=1")["items"], "a run to succeed")
        listed = rig.cli("executor", "list", "--json")
        rig.stop(crowd, signal.SIGKILL)
        wait_until(lambda: connected(rig) == 0, "all to be gone")
    check(listed.count("\n") == size, "a line for each executor")
