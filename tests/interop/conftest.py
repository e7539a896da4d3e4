import json
import os
import subprocess

import pytest

pytest.register_assert_rewrite("harness")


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
        print(f"--- {process.folder.relative_to(tmp_path)}\n{process.output()[-4000:]}")
