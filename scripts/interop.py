"""Builds the programs of tests/interop and runs its tests, for ./dev interop. Usage: interop.py BINARY [PYTEST_ARG...]

The Java and Go executors and Dubbo listen on every interface whatever they are told. So once all is fetched, the tests
run in a network namespace of their own, where there is only loopback.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from toolchains import EXECUTORS, ROOT, build_java, python_tools, run

TESTS = ROOT / "tests" / "interop"


def on_loopback_alone(*command: str | Path) -> list[str | Path]:
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    # The Go library panics unless the host has an address outside 127.0.0.0/8. Nothing is sent to this one.
    set_up = "ip link set lo up && ip address add 192.0.2.1/32 dev lo"
    return ["unshare", "--net", *as_root, "sh", "-c", f'{set_up} && exec "$@"', "sh", *command]


def main(binary: str, *pytest_args: str) -> int:
    if subprocess.run(on_loopback_alone("true"), check=False).returncode != 0:
        sys.exit("interop: cannot make a network namespace. It takes root with CAP_SYS_ADMIN, or user namespaces")

    tools = python_tools(TESTS / "requirements.txt")
    with tempfile.TemporaryDirectory(prefix="retick-interop-") as programs:
        build_java(Path(programs))
        run("go", "build", "-buildvcs=false", "-o", Path(programs, "go"), ".", cwd=EXECUTORS / "go")

        # The caller's own server, token and proxies are not for the tests.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("RETICK_") and not name.lower().endswith("_proxy")
        }
        environment |= {"RETICK": binary, "INTEROP_PROGRAMS": programs, "LC_ALL": "C.UTF-8"}
        pytest = on_loopback_alone(tools / "pytest", *pytest_args)
        return subprocess.run(pytest, cwd=TESTS, env=environment, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"interop: {error.cmd[0]} failed")
