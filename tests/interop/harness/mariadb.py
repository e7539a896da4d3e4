"""A MariaDB server of the test's own, which holds the databases of old XXL-JOB centres."""

import getpass
import subprocess
from pathlib import Path

from harness.process import Process, unused_port, wait_for

LAYOUTS = ["2.2", "2.4", "3.4"]
PASSWORD = "p@ss/w0rd"
_OLD_CENTRE = Path(__file__).parent.parent / "old_centre"


class MariaDb(Process):
    def __init__(self, folder):
        port = unused_port()
        settings = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        settings += [f"--tmpdir={folder}"]  # A server that starts deletes the temporary tables that it finds there.
        settings += ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"]
        network = ["--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"]
        super().__init__(["/usr/sbin/mariadbd", *settings, *network], folder, port)
        subprocess.run(["mariadb-install-db", *settings, "--skip-test-db"], stdout=subprocess.PIPE, check=True)

    def start(self):
        super().start()
        wait_for("MariaDB", lambda: "ready for connections" in self.output())

    def sql(self, statements):
        """Runs them as the administrator."""
        client = ["mariadb", "--no-defaults", "--socket=data/socket", "--default-character-set=utf8mb4"]
        subprocess.run(client, cwd=self.folder, input=statements.encode(), check=True)

    def load(self, layout):
        """Makes the database xxl_job afresh, and an account `reader` that can only read it."""
        steps = "".join((_OLD_CENTRE / f"{step}.sql").read_text() for step in LAYOUTS[: LAYOUTS.index(layout) + 1])
        self.sql(f"""
            CREATE OR REPLACE DATABASE xxl_job CHARACTER SET utf8mb4;
            CREATE OR REPLACE USER reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';
            GRANT SELECT ON xxl_job.* TO reader@'127.0.0.1';
            USE xxl_job;
            {steps}""")
