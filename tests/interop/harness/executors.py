"""The real executors. programs/README.md says what they all do."""

import sys
from pathlib import Path

from harness.process import Process, java, program, unused_port, wait_for

TOKEN = "the-fleet's-token"
JAVA = sorted(folder.name for folder in program(".").glob("java-*"))
CLIENTS = [*JAVA, "go", "pyxxl"]

# Each library talks to the server under one of the two stock context paths, and each path has Java and another.
_WITHOUT_CONTEXT_PATH = {"java-3.1.1", "java-3.3.2", "pyxxl"}


def _command(client):
    if client == "go":
        return [program("go")]
    if client == "pyxxl":
        return [sys.executable, Path(__file__).parents[1] / "programs" / "python" / "executor.py"]
    return java(client, "Main")


class Executor(Process):
    def __init__(self, client, server, app, token=TOKEN):
        port = unused_port()
        centre = server.url + ("" if client in _WITHOUT_CONTEXT_PATH else "/xxl-job-admin")
        super().__init__([*_command(client), centre, token, app, port], server.folder.parent / f"{client}-{port}", port)
        self.client, self.server = client, server
        self.address = f"http://127.0.0.1:{port}" + ("/" if client in JAVA else "")

    def listed(self):
        """What the server says of it, or None."""
        return next((entry for entry in self.server.items("executors") if entry["name"] == self.address), None)

    def wait_until_connected(self):
        wait_for(f"{self.client} to register", lambda: (entry := self.listed()) and entry["presence"] == "connected")

    def record(self):
        path = self.folder / "record"
        return path.read_text().splitlines() if path.exists() else []

    def wait_for_record(self, line):
        wait_for(f"{line!r} in the record", lambda: line in self.record())

    def release(self):
        (self.folder / "release").touch()

    def failed_to_report(self):
        """Whether the library has tried to deliver a result, and found no server."""
        if self.client in JAVA:
            return any(self.folder.glob("logs/callbacklog/*"))
        return {"go": "callback err", "pyxxl": "Connection error"}[self.client] in self.output()
