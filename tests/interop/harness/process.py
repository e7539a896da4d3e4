"""Child processes, their ports, and waiting for what they do."""

import itertools
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

PATIENCE_SECONDS = 90

# The network is the suite's own, so any port below the ephemeral ones is free if no other worker has it.
_ports = itertools.count(10_000 + 500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))


def unused_port():
    return next(_ports)


def program(name):
    """The path of something that ./dev interop has built."""
    return Path(os.environ.get("INTEROP_PROGRAMS", ""), name)


def java(name, main_class):
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"]
    class_path = f"{program(name)}:{program(name)}/libraries/*"
    return ["java", *quick_start, "-Duser.home=.", "-cp", class_path, main_class]


def wait_for(what, probe, seconds=PATIENCE_SECONDS):
    """Returns the first true value of probe()."""
    deadline = time.monotonic() + seconds
    pause = 0.05
    while not (value := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
        pause = min(1.2 * pause, 1)
    return value


class Process:
    """A program in a folder of its own, where its output goes too. With a port, it is started once it listens."""

    def __init__(self, command, folder, port=None):
        self.command, self.folder, self.port = [str(word) for word in command], folder, port
        self._child = None
        folder.mkdir(exist_ok=True)

    def start(self):
        with (self.folder / "output").open("ab") as output:
            self._child = subprocess.Popen(
                self.command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        if self.port:
            wait_for(f"{self.command[0]} to listen", self._listens)

    def stop(self, how=signal.SIGKILL):
        """Returns the exit status."""
        self._child.send_signal(how)
        try:
            return self._child.wait(PATIENCE_SECONDS)
        finally:
            self._child.kill()

    def output(self):
        return (self.folder / "output").read_text(errors="replace")

    def _listens(self):
        assert self._child.poll() is None, f"{self.command[0]} exited with {self._child.returncode}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
