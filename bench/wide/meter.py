"""Measures a stretch of work: wall time, its processes' CPU time and peak heap, and the server's longest stall."""

import ctypes
import http.client
import multiprocessing
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

SAMPLE_SECONDS = 0.005


@dataclass(frozen=True)
class Figures:
    wall_s: float
    cpu_s: float
    heap_mib: float
    stall_s: float | None  # None without a server.


def cpu_seconds(pid: int) -> float:
    """Of all the process's threads, but not of its children. It may have ended, but must not be reaped yet."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value)


def heap_mib(pid: int) -> float:
    """Anonymous resident memory, which leaves out mapped journal files. 0 once the process has ended."""
    try:
        _, found, rest = Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")
    except OSError:
        return 0
    return int(rest.split()[0]) / 1024 if found else 0


def probe(address: str, pipe: Connection) -> None:
    """Asks for /healthz until told to stop, then sends the longest wait. A process, which no case can delay."""
    connection = http.client.HTTPConnection(address, timeout=120)
    longest = 0.0
    pipe.send(longest)
    while not pipe.poll(SAMPLE_SECONDS):
        began = time.monotonic()
        try:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        except (OSError, http.client.HTTPException):  # Some cases restart the server.
            connection.close()
        longest = max(longest, time.monotonic() - began)
    pipe.send(longest)


class Meter:
    def __init__(self, address: str | None) -> None:
        self._counted_from: dict[int, float] = {}
        self._cpu_s = 0.0
        self._heap_mib = 0.0
        self._probe: tuple[multiprocessing.Process, Connection] | None = None
        if address:
            ours, theirs = multiprocessing.Pipe()
            self._probe = multiprocessing.Process(target=probe, args=(address, theirs), daemon=True), ours
            self._probe[0].start()
            ours.recv()
        self._finished = threading.Event()
        self._sampler = threading.Thread(target=self._sample_until_finished, daemon=True)
        self._sampler.start()
        self._began = time.monotonic()

    def watch(self, pid: int, *, from_its_start: bool) -> None:
        self._counted_from[pid] = 0 if from_its_start else cpu_seconds(pid)

    def release(self, pid: int) -> None:
        if pid in self._counted_from:
            self._cpu_s += cpu_seconds(pid) - self._counted_from.pop(pid)

    def finish(self) -> Figures:
        wall_s = time.monotonic() - self._began
        self._finished.set()
        self._sampler.join()
        self._sample()
        for pid in list(self._counted_from):
            self.release(pid)
        stall_s = None
        if self._probe:
            process, pipe = self._probe
            pipe.send(None)
            stall_s = pipe.recv()
            process.join()
        return Figures(wall_s, self._cpu_s, self._heap_mib, stall_s)

    def _sample(self) -> None:
        self._heap_mib = max([self._heap_mib, *map(heap_mib, list(self._counted_from))])

    def _sample_until_finished(self) -> None:
        while not self._finished.wait(SAMPLE_SECONDS):
            self._sample()
