"""The server gets SIGKILL. The jobs allow retries, and the executor's own record shows that nothing ran twice."""

import collections

import pytest

from harness.executors import CLIENTS
from harness.process import wait_for

every_client = pytest.mark.parametrize("client", CLIENTS)


@pytest.fixture
def executor(join, client):
    return join(client)


@pytest.fixture
def held(server, executor):
    """A trigger whose handler has begun, and waits."""
    server.cli("job", "add", "hold", "--group", "billing", "--handler", "hold", "--param", "p", "--retries", "3")
    trigger = server.trigger("hold")
    executor.wait_for_record("start 0/1 p")
    return trigger


def end_run_while_server_is_away(server, executor):
    server.stop()
    executor.release()
    wait_for("a callback to fail", executor.failed_to_report)
    server.start()


# It comes first, since the server waits 150 s for a result after an outage.
@pytest.mark.parametrize("client", ["go"])
def test_a_result_that_is_never_sent_again_leaves_the_run_lost(server, executor, held):
    end_run_while_server_is_away(server, executor)
    [run] = server.outcome(held, seconds=300)
    assert (run["status"], run["reason"]) == ("lost", "executor_forgot")
    assert executor.record() == ["start 0/1 p"]


@every_client
def test_a_run_outlasts_the_server(server, executor, held):
    server.stop()
    server.start()
    server.log_with(held, "holding")

    executor.release()
    [run] = server.outcome(held)
    assert (run["status"], run["message"]) == ("succeeded", "released")
    assert executor.record() == ["start 0/1 p"]


@pytest.mark.parametrize("client", [client for client in CLIENTS if client != "go"])
def test_a_result_that_found_no_server_arrives_later(server, executor, held):
    end_run_while_server_is_away(server, executor)
    [run] = server.outcome(held)
    assert (run["status"], run["message"]) == ("succeeded", "released")
    assert executor.record() == ["start 0/1 p"]


@every_client
def test_no_slot_runs_twice_across_crashes(server, executor):
    server.cli(
        *("job", "add", "tick", "--group", "billing", "--handler", "greet", "--param", "{{due_ms}}"),
        *("--every", "50ms", "--overlap", "allow", "--misfire", "all", "--retries", "3"),
    )

    def wait_for_more_runs():
        goal = len(executor.record()) + 10
        wait_for("more runs", lambda: len(executor.record()) >= goal)

    for _ in range(3):
        wait_for_more_runs()
        server.stop()
        server.start()
    wait_for_more_runs()
    server.cli("job", "pause", "tick")

    succeeded = {run["param"] for run in server.runs("tick") if run["status"] == "succeeded"}
    started = collections.Counter(line.split()[-1] for line in executor.record())
    assert [slot for slot, count in started.items() if count > 1] == []
    assert succeeded
    assert succeeded <= started.keys()
    assert started.keys() <= {run["param"] for run in server.runs("tick")}
