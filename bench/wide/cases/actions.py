"""What executors do: commands, scripts, HTTP calls and handlers, and their output. The executor's CPU time counts."""

from typing import Any

from ..case import case
from ..peer import http_peer, untrusted_tls
from ..rig import Rig, check, wait_until

MIB = 1 << 20


def wait_until_idle(rig: Rig) -> None:
    wait_until(lambda: rig.status()["open_runs"] == 0, "the runs to end")


def start(rig: Rig, job: dict[str, Any], *executor_flags: str) -> None:
    rig.serve()
    rig.executor("one", *executor_flags, counted=True)
    rig.api("POST", "jobs", {"name": "work", **job})


def shards(count: int, **keys: object) -> dict[str, Any]:
    return {"route": "broadcast", "shards": count, **keys}


def trigger(rig: Rig) -> int:
    return int(rig.api("POST", "jobs/work/run")["id"])


def run_to_end(rig: Rig, count: int, status: str = "succeeded") -> None:
    with rig.measured():
        trigger(rig)
        wait_until_idle(rig)
    found = [run["status"] for run in rig.items("runs")]
    check(found == [status] * count, f"{count} runs that end as {status}")


@case("actions: N short commands", 200)
def short_commands(rig: Rig, size: int) -> None:
    start(rig, shards(size, shell="echo done"))
    run_to_end(rig, size)


@case("actions: N scripts of 64 KiB", 100)
def scripts(rig: Rig, size: int) -> None:
    start(rig, shards(size, script="echo done; exit\n" + "# A comment.\n" * 5000))
    run_to_end(rig, size)


@case("actions: N commands at once", 64)
def commands_at_once(rig: Rig, size: int) -> None:
    start(rig, shards(size, shell="exec sleep 1"), "--concurrency", str(size))
    run_to_end(rig, size)


@case("actions: kill N commands at once", 64)
def kill_at_once(rig: Rig, size: int) -> None:
    start(rig, shards(size, shell="echo >>started; sleep 100; true"), "--concurrency", str(size))
    run = trigger(rig)
    started = rig.folder / "started"
    wait_until(lambda: started.exists() and started.stat().st_size == size, "the commands to start")
    with rig.measured():
        rig.api("POST", f"runs/{run}/kill")
        wait_until_idle(rig)
    check([run["status"] for run in rig.items("runs")] == ["killed"] * size, "every run to be killed")


@case("actions: a command that prints N MiB", 100)
def large_output(rig: Rig, size: int) -> None:
    start(rig, {"shell": f"yes 'a line of output' | head -c {size * MIB}"})
    run_to_end(rig, 1)


@case("actions: N HTTP calls", 200)
def http_calls(rig: Rig, size: int) -> None:
    with http_peer() as url:
        start(rig, shards(size, http=f"{url}/0"))
        run_to_end(rig, size)


@case("actions: N HTTP calls at once to a slow peer", 64)
def slow_http_calls(rig: Rig, size: int) -> None:
    with http_peer() as url:
        start(rig, shards(size, http=f"{url}/1"), "--concurrency", str(size))
        run_to_end(rig, size)


@case("actions: N HTTPS calls, checked against the system's CAs", 64)
def https_calls(rig: Rig, size: int) -> None:
    with http_peer(untrusted_tls(rig)) as url:
        start(rig, shards(size, http=f"{url}/0"))
        run_to_end(rig, size, "failed")
    check(all("self-signed" in run["message"] for run in rig.items("runs")), "each to refuse the certificate")


@case("actions: N runs of an SDK handler, each on a thread", 1_000)
def handlers(rig: Rig, size: int) -> None:
    rig.serve()
    settings = {
        "SERVER": f"http://{rig.address}",
        "TOKEN_FILE": rig.data / "executor.token",
        "STATE": rig.folder / "sdk",
    }
    variables = [f"RETICK_{name}={value}" for name, value in settings.items()]
    rig.start("env", *variables, rig.binary.with_name("hello_executor"), counted=True)
    wait_until(lambda: rig.status()["executors"]["connected"], "the executor to connect")
    rig.api("POST", "jobs", {"name": "work", **shards(size, handler="greet")})
    run_to_end(rig, size)


def print_logs(rig: Rig, size: int, *flags: str) -> str:
    start(rig, {"shell": f"yes 'a line of output' | head -c {size * MIB}"}, "--output-limit", "200MiB")
    run = trigger(rig)
    wait_until_idle(rig)
    with rig.measured():
        return rig.cli("logs", str(run), *flags)


@case("logs: N MiB", 10)
def logs(rig: Rig, size: int) -> None:
    check(len(print_logs(rig, size)) == size * MIB, "all the output")


@case("logs: N MiB as JSON", 10)
def logs_as_json(rig: Rig, size: int) -> None:
    check(print_logs(rig, size, "--json").count("a line of") >= size * (MIB // 17 - 1), "all the output")


@case("logs: follow N lines, a write for each", 20_000)
def follow_logs(rig: Rig, size: int) -> None:
    start(rig, {"shell": f'i=0; while [ $i -lt {size} ]; do echo "line $i"; i=$((i + 1)); done'})
    with rig.measured():
        output = rig.cli("logs", "-f", str(trigger(rig)))
    check(output.splitlines() == [f"line {n}" for n in range(size)], "every line, in order")


@case("logs: `job run --wait` for N shards", 100)
def wait_for_shards(rig: Rig, size: int) -> None:
    start(rig, shards(size, shell="echo $RETICK_SHARD"))
    with rig.measured():
        output = rig.cli("job", "run", "work", "--wait")
    check(output.split() == [str(n) for n in range(size)], "each shard's output, in order")
