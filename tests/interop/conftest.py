import json
import os
import subprocess

import pytest

from harness.executors import TOKEN, Executor
from harness.server import Server


def pytest_configure():
    """Some of the libraries listen on every interface whatever they are told, so there must be none but loopback."""
    links = subprocess.run(["ip", "-json", "link", "show", "up"], capture_output=True, check=True).stdout
    if [link["ifname"] for link in json.loads(links) if link] != ["lo"] or "INTEROP_PROGRAMS" not in os.environ:
        raise pytest.UsageError("run these tests with ./dev interop, which gives them a network of their own")


@pytest.fixture
def start(tmp_path):
    """Starts a Process, and kills it after the test. A failed test shows the end of its output, and keeps tmp_path."""
    started = []

    def start_one(process):
        started.append(process)
        process.start()
        return process

    yield start_one
    for process in reversed(started):
        process.stop()
    for process in started:
        print(f"--- {process.folder.relative_to(tmp_path)}\n{process.output()[-4000:]}")


@pytest.fixture
def server(start, tmp_path):
    """A server for XXL-JOB executors. After every test it must stop cleanly, and its journal must verify."""
    server = start(Server(tmp_path / "server", "--xxl-token", TOKEN))
    yield server
    server.finish()


@pytest.fixture
def join(start, server):
    """Starts an executor of the app `billing`, and waits until it has registered."""

    def join_one(client, **options):
        executor = start(Executor(client, server, "billing", **options))
        executor.wait_until_connected()
        return executor

    return join_one
