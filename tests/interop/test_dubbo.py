"""The commands of docs/dubbo.md, as printed there, against the provider in examples/dubbo."""

import os
import re
import signal
import subprocess
from pathlib import Path

from harness.process import Process, java, wait_for
from harness.server import Server

PAGE = Path(__file__).parents[2] / "docs" / "dubbo.md"


def documented(server, beginning):
    """Runs the page's one shell block that begins so."""
    [block] = [text for text in re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.S) if text.startswith(beginning)]
    script = f'retick() {{ "$RETICK" "$@"; }}\n{block}'
    environment = os.environ | {"RETICK_DATA": str(server.data)}
    return subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True, check=False)


def test_the_documented_job_calls_the_provider(start, tmp_path):
    provider = start(Process(java("dubbo", "example.Provider"), tmp_path / "provider", 50051))
    wait_for("the service", lambda: "is ready" in provider.output())
    server = start(Server(tmp_path / "server"))
    executor = start(Process([*server.retick, "executor"], tmp_path / "executor"))

    added = documented(server, "retick job add settle")
    assert added.returncode == 0, added.stderr

    by_hand = documented(server, "retick job run settle --wait --param '[\"2030")
    assert (by_hand.returncode, by_hand.stdout.strip()) == (0, '"settled 2030-01-05"'), by_hand.stderr

    assert documented(server, "retick job run settle --wait --param '[\"someday").returncode == 1
    thrown = server.runs("settle")[-1]
    assert (thrown["status"], thrown["exit_code"]) == ("failed", 500)
    assert "Text 'someday' could not be parsed" in thrown["message"]

    server.cli("job", "edit", "settle", "--cron", "* * * * * ?", "--zone", "UTC")
    slot = wait_for("a slot", lambda: [run for run in server.runs("settle") if run["cause"] == "slot"])[0]
    [run] = server.outcome(slot["id"])
    day = run["due"][:10]
    assert (run["status"], run["message"]) == ("succeeded", f'"settled {day}"')
    assert f"settled {day}\n" in provider.output()

    assert executor.stop(signal.SIGTERM) == 0
    server.finish()
