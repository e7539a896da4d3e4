"""Real servers, executors and commands for one case, on loopback and in a temporary folder. All end with the rig."""

import http.client
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .meter import Figures, Meter

DEADLINE_SECONDS = 120

Process = subprocess.Popen[bytes]


class CaseFailedError(Exception):
    pass


def check(holds: object, expected: str) -> None:
    if not holds:
        raise CaseFailedError(f"expected {expected}")


def wait_until(condition: Callable[[], object], what: str, pause: float = 0.02) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not condition():
        check(time.monotonic() < deadline, f"{what} within {DEADLINE_SECONDS} s")
        time.sleep(pause)


def has_ended(process: Process) -> bool:
    """Leaves it unreaped, so that its CPU time can still be read."""
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) is not None


class Rig:
    """CPU time and heap are those of the server, and of each command and counted process, while `measured` lasts."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.data = folder / "data"
        self.address: str | None = None  # HOST:PORT, while a server runs.
        self.token = ""
        self.figures: Figures | None = None
        self._environment = {key: value for key, value in os.environ.items() if not key.startswith("RETICK_")}
        self._environment |= {"RETICK_DATA": str(self.data), "TZ": "UTC"}
        self._counted: dict[Process, bool] = {}
        self._meter: Meter | None = None
        self._connection: http.client.HTTPConnection | None = None

    @contextmanager
    def measured(self) -> Iterator[None]:
        self._meter = Meter(self.address)
        for process, counted in self._counted.items():
            if counted:
                self._meter.watch(process.pid, from_its_start=False)
        try:
            yield
        finally:
            self.figures = self._meter.finish()
            self._meter = None

    def start(self, *command: str | Path, counted: bool = False, output: str = "log") -> Process:
        """Starts any program. It appends its standard output to the folder's file `output`, and errors to `log`."""
        with (self.folder / output).open("ab") as out, (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=log, env=self._environment, cwd=self.folder
            )
        self._counted[process] = counted
        if counted and self._meter:
            self._meter.watch(process.pid, from_its_start=True)
        return process

    def wait(self, process: Process) -> int:
        wait_until(lambda: has_ended(process), f"{process.args!r} to end", pause=0.002)
        if self._meter:
            self._meter.release(process.pid)
        del self._counted[process]
        return process.wait()

    def stop(self, process: Process, how: signal.Signals = signal.SIGTERM) -> None:
        os.kill(process.pid, how)
        self.wait(process)

    def cli(self, *arguments: str | Path, status: int = 0) -> str:
        """Runs `retick` on the rig's data folder, and returns its standard output."""
        output = self.folder / "output"
        output.unlink(missing_ok=True)
        found = self.wait(self.start(self.binary, *arguments, counted=True, output=output.name))
        check(found == status, f"exit status {status}, not {found}, of retick {' '.join(map(str, arguments))[:200]}")
        return output.read_text(errors="replace")

    def serve(self, *flags: str) -> Process:
        address_file = self.data / "address"
        address_file.unlink(missing_ok=True)
        server = self.start(self.binary, "serve", "--listen", "127.0.0.1:0", *flags, counted=True)
        wait_until(lambda: address_file.exists() or has_ended(server), "the server to listen", pause=0.002)
        check(address_file.exists(), "the server to start")
        self.address = address_file.read_text().strip().removeprefix("http://")
        self.token = (self.data / "admin.token").read_text().strip()
        self._connection = http.client.HTTPConnection(self.address, timeout=DEADLINE_SECONDS)
        return server

    def stop_server(self, server: Process, how: signal.Signals = signal.SIGTERM) -> None:
        self.stop(server, how)
        self.address = self._connection = None

    def executor(self, name: str, *flags: str, counted: bool = False) -> Process:
        """Starts `retick executor` for the group `default`, and waits until it is connected."""
        before = self.status()["executors"]["connected"]
        executor = self.start(self.binary, "executor", "--name", name, *flags, counted=counted)
        wait_until(lambda: self.status()["executors"]["connected"] > before, "the executor to connect")
        return executor

    def request(self, method: str, path: str, body: bytes | None = None, status: int | None = None) -> bytes:
        """`path` follows /api/v1/ unless it starts with a slash. The answer must have `status`, or else any of 2xx."""
        if self._connection is None:
            raise CaseFailedError("no server is running")
        target = path if path.startswith("/") else f"/api/v1/{path}"
        self._connection.request(method, target, body, {"Authorization": f"Bearer {self.token}"})
        response = self._connection.getresponse()
        answer = response.read()
        fits = response.status == status if status else response.status // 100 == 2
        check(fits, f"another answer to {method} {path[:100]} than {response.status} {answer[:300]!r}")
        return answer

    def api(self, method: str, path: str, body: object = None, status: int | None = None) -> Any:
        answer = self.request(method, path, None if body is None else json.dumps(body).encode(), status)
        return json.loads(answer) if answer else None

    def status(self) -> Any:
        return self.api("GET", "status")

    def items(self, path: str) -> Iterator[Any]:
        """Every item of a list, page by page."""
        first = f"{path}{'&' if '?' in path else '?'}limit=10000"
        page = self.api("GET", first)
        yield from page["items"]
        while page["next"] is not None:
            page = self.api("GET", f"{first}&cursor={page['next']}")
            yield from page["items"]

    def add_jobs(self, jobs: list[dict[str, Any]], at_once: int = 5000) -> None:
        for first in range(0, len(jobs), at_once):
            self.request("POST", "jobs", json.dumps(jobs[first : first + at_once]).encode())

    def close(self) -> None:
        for process in reversed(list(self._counted)):
            self.stop(process, signal.SIGKILL)
