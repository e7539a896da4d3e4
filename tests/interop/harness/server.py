"""The retick server, driven as an operator does it: commands change things, and the API is polled."""

import json
import os
import signal
import subprocess
import urllib.parse
import urllib.request

from harness.process import PATIENCE_SECONDS, Process, unused_port, wait_for

ENDED = {"succeeded", "failed", "timed_out", "killed", "lost", "missed"}


class Server(Process):
    def __init__(self, folder, *flags):
        port = unused_port()
        self.url = f"http://127.0.0.1:{port}"
        self.data = folder / "data"
        self.retick = [os.environ["RETICK"], "--data", self.data]
        super().__init__([*self.retick, "serve", "--listen", f"127.0.0.1:{port}", *flags], folder, port)

    def start(self):
        super().start()
        wait_for("the server's address", (self.data / "address").exists)

    def finish(self):
        """Stops it, and checks that it ended cleanly and that its journal verifies."""
        status = self.stop(signal.SIGTERM)
        assert status == 0, f"the server exited with {status}"
        self.cli("replay", "verify")

    def attempt(self, *words):
        return subprocess.run(
            [*self.retick, *map(str, words)], capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
        )

    def cli(self, *words):
        """The output of a command that must succeed."""
        result = self.attempt(*words)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def get(self, path, **query):
        url = f"{self.url}/api/v1/{urllib.parse.quote(path)}?{urllib.parse.urlencode(query)}"
        token = (self.data / "admin.token").read_text().strip()
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as answer:
            return json.load(answer)

    def items(self, path, **query):
        return self.get(path, limit=10_000, **query)["items"]

    def runs(self, job):
        """Oldest first."""
        return self.items("runs", job=job)[::-1]

    def trigger(self, job, *flags):
        return int(self.cli("job", "run", job, *flags))

    def outcome(self, trigger, seconds=PATIENCE_SECONDS):
        """Waits for the trigger to end, and returns all its runs, oldest first."""
        wait_for(f"trigger {trigger} to end", lambda: self.get(f"runs/{trigger}")["outcome"], seconds)
        return self.items("runs", trigger=trigger)[::-1]

    def first_ended(self, job):
        return wait_for(f"a run of {job}", lambda: [run for run in self.runs(job) if run["status"] in ENDED])[0]

    def log_with(self, run, text):
        """Waits until `retick logs` shows the text. A busy executor may miss the 3 s that one request allows it."""
        return wait_for(f"{text!r} in the log", lambda: text in (log := self.attempt("logs", run).stdout) and log)
