"""Each real library, in the everyday life of a job."""

import signal

import pytest

from harness.executors import CLIENTS, JAVA, Executor
from harness.process import wait_for

every_client = pytest.mark.parametrize("client", CLIENTS)


def add(server, handler, *flags):
    server.cli("job", "add", handler, "--group", "billing", "--handler", handler, "--param", "p", *flags)


def assert_stopped(run, client, status, go_says):
    if client == "go":  # It cancels the handler's context, and reports success when the handler returns.
        assert (run["status"], run["message"]) == ("succeeded", go_says)
    else:
        assert run["status"] == status


@every_client
def test_registers_runs_and_leaves(server, join, client):
    executor = join(client)
    assert executor.listed()["group"] == "billing"

    param = '华东 <a href="x">&amp; \\ 🧾'
    add(server, "greet")
    [run] = server.outcome(server.trigger("greet", "--param", param))
    assert (run["status"], run["message"], run["executor"]) == ("succeeded", f"greeted {param}", executor.address)
    assert executor.record() == [f"start 0/1 {param}"]
    assert server.log_with(run["id"], f"hello {param}\n").count(f"hello {param}\n") == 1

    executor.stop(signal.SIGTERM)
    wait_for(
        "it to leave", lambda: not (entry := executor.listed()) or entry["leaving"] or entry["presence"] != "connected"
    )


@every_client
def test_a_wrong_token_is_refused(server, start, client):
    executor = start(Executor(client, server, "billing", token="wrong"))
    complaint = (
        "registry fail" if client in JAVA else {"go": "执行器注册失败3", "pyxxl": "Registry executor failed"}[client]
    )
    wait_for("the refusal", lambda: complaint in executor.output())
    assert [group["name"] for group in server.items("groups")] == ["default"]


@every_client
def test_fails_and_is_retried(server, join, client):
    executor = join(client)
    add(server, "flaky", "--retries", "5")
    runs = server.outcome(server.trigger("flaky"))
    assert [(run["attempt"], run["status"]) for run in runs] == [(1, "failed"), (2, "failed"), (3, "succeeded")]
    assert "not yet" in runs[0]["message"]
    assert runs[2]["message"] == "at last"
    assert executor.record() == ["start 0/1 p"] * 3


@every_client
def test_an_unknown_handler_fails_in_the_executor_s_words(server, join, client):
    join(client)
    add(server, "absent")
    [run] = server.outcome(server.trigger("absent"))
    assert run["status"] == "failed"
    assert ("not registered" if client == "go" else "not found") in run["message"]


@every_client
def test_times_out(server, join, client):
    executor = join(client)
    add(server, "hold", "--timeout", "3s")
    [run] = server.outcome(server.trigger("hold"))
    assert_stopped(run, client, "timed_out", go_says="context deadline exceeded")
    executor.wait_for_record("stopped 0/1 p")
    assert executor.record() == ["start 0/1 p", "stopped 0/1 p"]


@every_client
def test_is_killed_and_not_retried(server, join, client):
    executor = join(client)
    add(server, "hold", "--retries", "2")
    trigger = server.trigger("hold")
    executor.wait_for_record("start 0/1 p")
    server.log_with(trigger, "holding")

    server.cli("kill", trigger)
    [run] = server.outcome(trigger)
    assert_stopped(run, client, "killed", go_says="context canceled")
    executor.wait_for_record("stopped 0/1 p")
    assert executor.record() == ["start 0/1 p", "stopped 0/1 p"]


@every_client
def test_serves_a_growing_log(server, join, client):
    executor = join(client)
    add(server, "hold")
    trigger = server.trigger("hold")
    assert "going on" not in server.log_with(trigger, "holding\n")

    executor.release()
    server.outcome(trigger)
    log = server.log_with(trigger, "going on\n")
    assert (log.count("holding\n"), log.count("going on\n")) == (1, 1)


@every_client
def test_each_takes_a_shard(server, join, client):
    executors = [join(client), join(client)]
    add(server, "greet", "--route", "broadcast")
    runs = server.outcome(server.trigger("greet"))
    assert sorted((run["shard"], run["executor"], run["status"]) for run in runs) == [
        (shard, executor.address, "succeeded") for shard, executor in enumerate(executors)
    ]
    assert [executor.record() for executor in executors] == [["start 0/2 p"], ["start 1/2 p"]]


@every_client
def test_busyover_passes_the_executor_that_has_the_job(server, join, client):
    first, second = join(client), join(client)
    add(server, "hold", "--route", "busyover", "--overlap", "allow")
    server.trigger("hold", "--param", "one")
    first.wait_for_record("start 0/1 one")
    server.trigger("hold", "--param", "two")
    second.wait_for_record("start 0/1 two")
    assert first.record() == ["start 0/1 one"]


def test_go_s_placeholder_log_is_shown_once(server, join, monkeypatch):
    """Without a log handler, the library gives the same text for every line that is asked for."""
    monkeypatch.setenv("NO_LOG_HANDLER", "1")
    join("go")
    add(server, "greet")
    [run] = server.outcome(server.trigger("greet"))
    assert server.log_with(run["id"], "LogHandler").count("LogHandler") == 1
