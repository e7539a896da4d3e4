"""Rare cron expressions, zones and calendars."""

import zoneinfo
from datetime import date, timedelta

from ..case import case
from ..crowd import jobs_named
from ..rig import Rig, check
from .jobs import daily_jobs

RARE = ("0 0 0 29 2 ?", "0 0 0 ? 2 2#5", "0 30 2 LW 3 ? 2190-2199", "0 0 0 29 2 ? 2196")


def days_from_today(count: int) -> list[str]:
    return [str(date.today() + timedelta(days)) for days in range(-1, count - 1)]


@case("cron: create N jobs that fire years apart", 2_000)
def rare_jobs(rig: Rig, size: int) -> None:
    rig.serve()
    jobs = [job | {"cron": RARE[n % len(RARE)]} for n, job in enumerate(jobs_named("job", size, zone="Europe/Berlin"))]
    with rig.measured():
        rig.add_jobs(jobs)
    check(rig.api("GET", "jobs/job-3")["next"].startswith("2196-02-28T23:00:00"), "a slot in 2196")


@case("cron: `retick next`, N slots on each 29 February", 1_000)
def rare_next(rig: Rig, size: int) -> None:
    with rig.measured():
        slots = rig.cli("next", "0 0/5 * 29 2 ?", "--zone", "America/New_York", "--count", str(size)).split()
    check(len(slots) == size and all("-02-29T" in slot for slot in slots), "only leap days")


@case("zones: create jobs in 300 new ones, among N jobs", 20_000)
def many_zones(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size))
    zones = sorted(name for name in zoneinfo.available_timezones() if "/" in name)[:300]
    jobs = [job | {"zone": zone} for job, zone in zip(jobs_named("local", 300, cron="0 9 * * *"), zones, strict=True)]
    with rig.measured():
        created = rig.api("POST", "jobs", jobs)
    check(len({job["next"] for job in created}) > 10, "slots all round the day")


@case("calendars: set 100, and change each, among N jobs", 20_000)
def many_calendars(rig: Rig, size: int) -> None:
    rig.serve()
    rig.add_jobs(daily_jobs(size))
    days = days_from_today(30)
    with rig.measured():
        for job in jobs_named("bank", 100, cron="0 9 * * *"):
            rig.api("PUT", f"calendars/{job['name']}", {"exclude": days[:10]})
            rig.api("POST", "jobs", job | {"calendar": job["name"]})
            rig.api("PUT", f"calendars/{job['name']}", {"exclude": days})
    check(rig.api("GET", "jobs/bank-99")["next"][:10] > days[-1], "a slot after the excluded days")


@case("calendars: exclude N days in a row for 1,000 jobs", 5_000)
def large_calendar(rig: Rig, size: int) -> None:
    rig.serve()
    rig.api("PUT", "calendars/closed", {})
    on_calendar = {"calendar": "closed", "zone": "Asia/Shanghai"}
    rig.add_jobs(jobs_named("rate", 500, every="1h", **on_calendar))
    rig.add_jobs(jobs_named("cron", 500, cron="0 9 * * *", **on_calendar))
    days = days_from_today(size)
    with rig.measured():
        rig.api("PUT", "calendars/closed", {"exclude": days})
    for job in "rate-0", "cron-0":
        check(rig.api("GET", f"jobs/{job}")["next"][:10] >= days[-1], "a slot after the excluded days")
