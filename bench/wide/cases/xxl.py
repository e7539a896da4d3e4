"""XXL-JOB's endpoints for executors and for admins, and the import."""

import http.client
import json
import secrets
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

from ..case import case
from ..peer import http_peer
from ..rig import DEADLINE_SECONDS, Rig, check, wait_until
from .actions import shards, trigger, wait_until_idle

APP = "billing"
NEW_JOB = {
    "jobGroup": 1,
    "author": "ops",
    "scheduleType": "CRON",
    "scheduleConf": "0 0 2 1 1 ?",
    "misfireStrategy": "DO_NOTHING",
    "glueType": "BEAN",
    "executorHandler": "work",
    "executorRouteStrategy": "ROUND",
    "executorBlockStrategy": "SERIAL_EXECUTION",
}


def serve(rig: Rig) -> None:
    rig.serve("--xxl-no-token")
    rig.cli("group", "add", APP, "--xxl")


def succeeded(answer: bytes) -> Any:
    parsed = json.loads(answer)
    check(parsed.get("code", 200) == 200, f"success, not {answer[:300]!r}")
    return parsed


def post(rig: Rig, path: str, body: object) -> None:
    succeeded(rig.request("POST", path, json.dumps(body).encode()))


def register(rig: Rig, address: str) -> None:
    post(rig, "/api/registry", {"registryGroup": "EXECUTOR", "registryKey": APP, "registryValue": address})


class Admin(http.client.HTTPConnection):
    def __init__(self, rig: Rig) -> None:
        super().__init__(str(rig.address), timeout=DEADLINE_SECONDS)
        self.account = {"userName": "ops", "password": secrets.token_hex()}
        self.headers = {"Content-Type": "application/x-www-form-urlencoded"}
        rig.api("POST", "users", {"name": "ops", "password": self.account["password"], "roles": ["admin"]})
        self.call("/login", **self.account)

    def call(self, path: str, **fields: object) -> Any:
        self.request("POST", path, urlencode(fields), self.headers)
        response = self.getresponse()
        if cookie := response.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.partition(";")[0]
        return succeeded(response.read())


def add_jobs(rig: Rig, count: int) -> None:
    rig.add_jobs([{"name": f"job-{n}", "group": APP, "cron": "0 0 2 1 1 ?", "handler": "work"} for n in range(count)])


def start_runs(rig: Rig, address: str, count: int) -> list[dict[str, Any]]:
    """Returns the callbacks that end them."""
    register(rig, address)
    rig.add_jobs([{"name": "work", "group": APP, **shards(count, handler="work")}])
    first = trigger(rig)
    wait_until(lambda: rig.api("GET", f"runs/{first + count - 1}")["status"] == "running", "the runs to start", 0.1)
    return [{"logId": first + n, "logDateTim": 0, "handleCode": 200, "handleMsg": "done"} for n in range(count)]


@case("xxl: N executors register, twice", 300)
def registrations(rig: Rig, size: int) -> None:
    serve(rig)
    with http_peer() as url, rig.measured():
        for n in range(2 * size):
            register(rig, f"{url}/{n % size}/")
    check(rig.status()["executors"]["known"] == size, "every executor")


@case("xxl: a callback of N results, twice", 1_000)
def callbacks(rig: Rig, size: int) -> None:
    serve(rig)
    with http_peer() as url:
        results = start_runs(rig, url, size)
        with rig.measured():
            post(rig, "/api/callback", results)
            post(rig, "/api/callback", results)
    check([run["status"] for run in rig.items("runs")] == ["succeeded"] * size, "every run to succeed")


@case("xxl: N logins", 2)
def logins(rig: Rig, size: int) -> None:
    serve(rig)
    with closing(Admin(rig)) as admin, rig.measured():
        for _ in range(size):
            admin.call("/login", **admin.account)
    check(rig.api("GET", "users/ops")["logins"] > size, "every login")


@case("xxl: add and trigger N jobs, one by one", 100)
def add_and_trigger(rig: Rig, size: int) -> None:
    serve(rig)
    with closing(Admin(rig)) as admin, rig.measured():
        for _ in range(size):
            admin.call("/jobinfo/trigger", id=admin.call("/jobinfo/add", jobDesc="settle", **NEW_JOB)["content"])
    check(rig.status()["open_runs"] == size, "a run of each job")


@case("xxl: 20 pages and searches of N jobs", 10_000)
def job_pages(rig: Rig, size: int) -> None:
    serve(rig)
    add_jobs(rig, size)
    with closing(Admin(rig)) as admin, rig.measured():
        pages = [admin.call("/jobinfo/pageList", start=n * size // 10, length=10) for n in range(10)]
        found = [admin.call("/jobinfo/pageList", jobDesc=f"job-{size - 1 - n}") for n in range(10)]
    check(all(page["recordsTotal"] == size and len(page["data"]) == 10 for page in pages), "full pages")
    check(all(page["recordsTotal"] == 1 for page in found), "one job from each search")


@case("xxl: 10 pages of logs and 10 charts, of N runs and 10 N jobs", 1_000)
def log_pages(rig: Rig, size: int) -> None:
    serve(rig)
    add_jobs(rig, 10 * size)
    with http_peer() as url:
        post(rig, "/api/callback", start_runs(rig, url, size))
    wait_until_idle(rig)
    with closing(Admin(rig)) as admin, rig.measured():
        pages = [admin.call("/joblog/pageList", start=n * size // 10, length=10) for n in range(10)]
        charts = [admin.call("/chartInfo")["content"] for _ in range(10)]
    check(all(page["recordsTotal"] == size and len(page["data"]) == 10 for page in pages), "full pages")
    check(all(chart["triggerCountSucTotal"] == size for chart in charts), "every run in the chart")


def job_row(number: int) -> dict[str, Any]:
    return {
        "id": number,
        "job_group": 1 + number % 50,
        "job_desc": f"job {number % 1000}",
        "author": "ops",
        "schedule_type": "CRON",
        "schedule_conf": f"0 {number % 60} 2 1 1 ?",
        "executor_route_strategy": "ROUND",
        "executor_handler": "work",
        "glue_type": "BEAN",
        "child_jobid": str(number + 1) if number % 10 else "",
        "trigger_status": 1,
    }


def import_centre(rig: Rig, size: int) -> Any:
    def send(**piece: object) -> Any:
        return rig.api("POST", "import/xxl-job", piece)

    begun = send(begin={"centre": "old", "zone": "UTC", "last_group": 50, "last_job": size})
    send(**begun, groups=[{"id": n, "app_name": f"app-{n}", "title": "An app"} for n in range(1, 51)])
    for first in range(1, size, 500):
        send(**begun, jobs=[job_row(n) for n in range(first, first + 500)])
    while "totals" not in (answer := send(**begun, finish=True)):
        pass
    return answer["totals"]["jobs"]


@case("xxl: import N jobs, import them again, and release them", 5_000)
def import_jobs(rig: Rig, size: int) -> None:
    rig.serve()
    with rig.measured():
        first, second = import_centre(rig, size), import_centre(rig, size)
        released = 0
        while count := rig.api("POST", "import/release")["released"]:
            released += count
    check(first["created"] == second["unchanged"] == released == size, "every job")
