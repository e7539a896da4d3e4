"""Creating, changing, listing and removing jobs."""

import json
from typing import Any

from ..case import case
from ..rig import Rig, check


def daily_jobs(count: int, **keys: object) -> list[dict[str, Any]]:
    return [
        {"name": f"job-{n}", "cron": f"{n % 60} {n // 60 % 24} * * *", "handler": "work", **keys} for n in range(count)
    ]


@case("jobs: create N in one array", 20_000)
def create_array(rig: Rig, size: int) -> None:
    rig.serve()
    body = json.dumps(daily_jobs(size)).encode()
    with rig.measured():
        answer = rig.request("POST", "jobs", body)
    check(len(json.loads(answer)) == rig.status()["jobs"] == size, "every job")
