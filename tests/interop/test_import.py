"""Imports from a real MariaDB. old_centre/ has the rows."""

import json
import urllib.parse
import urllib.request

import pytest

from harness.executors import Executor
from harness.mariadb import LAYOUTS, PASSWORD, MariaDb
from harness.process import PATIENCE_SECONDS, wait_for

every_layout = pytest.mark.parametrize("layout", LAYOUTS)

# The running jobs that call `greet`, by id, with their parameters.
GREETERS = {"2.2": {101: "华东区", 105: "归档"}}
GREETERS["2.4"] = GREETERS["2.2"] | {106: "汇率"}
GREETERS["3.4"] = GREETERS["2.4"] | {107: "账" * 600}
CHILD, GLUE, STOPPED, ON_TYPED_LIST = 102, 103, 104, 105


@pytest.fixture
def database(start, tmp_path, layout):
    database = start(MariaDb(tmp_path / "database"))
    database.load(layout)
    return database


def run_import(server, database, *flags, status=0, zone="Asia/Shanghai"):
    """Returns the totals, and each finding's code with the id of its subject."""
    url = f"mysql://reader:{urllib.parse.quote(PASSWORD, safe='')}@127.0.0.1:{database.port}/xxl_job"
    result = server.attempt("import", "xxl-job", url, "--zone", zone, "--json", *flags)
    assert result.returncode == status, result.stdout + result.stderr
    *findings, totals = map(json.loads, result.stdout.splitlines())
    return totals, {(finding["code"], finding["id"]) for finding in findings}


def jobs_by_id(server):
    return {job["id"]: job for job in server.items("jobs")}


def assert_has(entry, **expected):
    assert {key: entry.get(key) for key in expected} == expected


def post_form(client, url, **fields):
    with client.open(url, urllib.parse.urlencode(fields).encode(), timeout=PATIENCE_SECONDS) as answer:
        return json.load(answer)


@every_layout
def test_a_dry_run_then_an_import_then_a_repeat(server, database, layout):
    ids = {*GREETERS[layout], CHILD, GLUE, STOPPED}

    rehearsed, foreseen = run_import(server, database, "--dry-run")
    assert server.items("jobs") == []
    assert [group["name"] for group in server.items("groups")] == ["default"]

    totals, findings = run_import(server, database)
    assert (totals, findings) == (rehearsed | {"dry_run": False}, foreseen)
    assert [totals[kind]["created"] for kind in ("groups", "jobs", "users")] == [2, len(ids), 3]
    assert ("stock_password", 1) in findings

    jobs = jobs_by_id(server)
    assert jobs.keys() == ids
    assert {job["state"] for job in jobs.values()} == {"paused"}
    assert_has(jobs[101], name="每日结算", group="billing", cron="0/2 * * * * ?", zone="Asia/Shanghai", misfire="skip")
    assert_has(jobs[101], handler="greet", param="华东区", owner="张三", alarm_email="ops@example.com")
    assert_has(jobs[CHILD], name="发送账单", param="账单 📨", after=["每日结算"])
    assert_has(jobs[GLUE], name="清理缓存 🧹", language="shell", script='echo "第三版 $1"\n')
    assert_has(jobs[STOPPED], route="broadcast", overlap="skip", overlap_scope="executor", timeout="1m30s", retries=3)
    assert_has(jobs[ON_TYPED_LIST], description="每日结算", group="archive")
    if layout != "2.2":
        assert_has(jobs[106], every="2s", misfire="once")
    assert [(version["script"], version["remark"]) for version in server.items("jobs/清理缓存 🧹/scripts")] == [
        ('echo "第一版 $1"\n', "最初的版本"),
        ('echo "第二版 $1"\n', "修正了路径"),
        ('echo "第三版 $1"\n', "增加了日志"),
    ]

    repeated, _ = run_import(server, database)
    assert [repeated[kind]["unchanged"] for kind in ("groups", "jobs", "users")] == [2, len(ids), 3]
    assert jobs_by_id(server) == jobs

    database.sql("UPDATE xxl_job.xxl_job_info SET executor_param = '华南区' WHERE id = 101")
    changed, _ = run_import(server, database)
    assert_has(changed["jobs"], created=0, updated=1)
    assert_has(jobs_by_id(server)[101], param="华南区", state="paused")


@pytest.mark.parametrize(("layout", "client"), [("2.2", "java-2.2.0"), ("2.4", "java-2.4.1"), ("3.4", "java-3.1.1")])
def test_jobs_are_held_and_fire_once_released(server, database, start, join, layout, client):
    typed = start(Executor(client, server, app=""))  # Without an app it does not register.
    database.sql(f"UPDATE xxl_job.xxl_job_group SET address_list = '{typed.address}' WHERE id = 9")
    run_import(server, database)
    registered = join(client)
    jobs = jobs_by_id(server)

    # A job of our own shows that slots of all the imported ones have come and gone.
    server.cli("job", "add", "clock", "--group", "billing", "--every", "1s", "--handler", "greet", "--param", "clock")
    wait_for("four seconds to pass", lambda: len(registered.record()) >= 4)
    assert {run["job"] for run in server.items("runs")} == {"clock"}
    assert (set(registered.record()), typed.record()) == ({"start 0/1 clock"}, [])

    released = json.loads(server.cli("import", "release", "--json"))
    assert released["released"] == len({*GREETERS[layout], GLUE})
    for job, param in GREETERS[layout].items():
        executor = typed if job == ON_TYPED_LIST else registered
        run = server.first_ended(jobs[job]["name"])
        assert_has(run, status="succeeded", cause="slot", message=f"greeted {param}", executor=executor.address)
        assert f"start 0/1 {param}" in executor.record()

    assert_has(server.first_ended(jobs[CHILD]["name"]), status="succeeded", cause="after", message="greeted 账单 📨")
    glue = server.first_ended(jobs[GLUE]["name"])
    assert glue["status"] == "succeeded"
    server.log_with(glue["id"], "第三版 缓存\n")
    assert server.runs(jobs[STOPPED]["name"]) == []


@every_layout
def test_users_log_in_but_not_with_the_stock_password(server, database, layout):
    run_import(server, database)
    login = f"{server.url}/auth/doLogin" if layout == "3.4" else f"{server.url}/xxl-job-admin/login"

    def groups_seen_by(user, password):
        """None if the login is refused."""
        client = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        if post_form(client, login, userName=user, password=password)["code"] != 200:
            return None
        page = post_form(client, f"{server.url}/xxl-job-admin/jobgroup/pageList", offset=0)
        return {group["id"]: group["title"] for group in page["data"]["data"]}

    for _ in range(2):  # The first login replaces the old hash.
        assert groups_seen_by("zhangsan", "结算-s3cret") == {7: "结算中心"}
        assert groups_seen_by("运维经理", "manager-pw") == {7: "结算中心", 9: "归档服务"}
    assert groups_seen_by("zhangsan", "manager-pw") is None
    assert groups_seen_by("admin", "123456") is None


@pytest.mark.parametrize("layout", ["2.4"])
def test_what_cannot_be_carried_over_is_named_and_the_rest_arrives(server, database):
    database.sql("""
        UPDATE xxl_job.xxl_job_info SET schedule_conf = '每天两点' WHERE id = 104;
        UPDATE xxl_job.xxl_job_info SET child_jobid = '102,999' WHERE id = 101""")
    totals, findings = run_import(server, database, status=1)
    assert {("refused", STOPPED), ("dangling_child", 101)} <= findings
    assert totals["jobs"]["failed"] == 1
    assert jobs_by_id(server).keys() == {*GREETERS["2.4"], CHILD, GLUE}


@pytest.mark.parametrize("layout", ["2.4"])
def test_a_wrong_zone_stops_the_release_and_a_java_offset_mends_it(server, database):
    noon_in_shanghai = 1893470400000
    database.sql(f"""
        UPDATE xxl_job.xxl_job_info SET schedule_conf = '0 0 12 * * ?', trigger_next_time = {noon_in_shanghai}
        WHERE id = 101""")
    totals, findings = run_import(server, database, zone="GMT-8", status=1)
    assert ("wrong_zone", 101) in findings
    assert totals["jobs"]["failed"] == 0
    assert server.attempt("import", "release").returncode == 1

    run_import(server, database, zone="GMT+08:00")
    assert_has(jobs_by_id(server)[101], zone="Etc/GMT-8", state="paused")
    server.cli("import", "release")
    assert_has(jobs_by_id(server)[101], state="active")
