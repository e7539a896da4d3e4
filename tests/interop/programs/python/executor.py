"""An executor on pyxxl, with the handlers of ../README.md."""

import asyncio
import itertools
import sys
from pathlib import Path

from pyxxl import ExecutorConfig, PyxxlRunner
from pyxxl.ctx import g

centre, token, app, port = sys.argv[1:]
runner = PyxxlRunner(
    ExecutorConfig(
        xxl_admin_baseurl=f"{centre}/api/",
        access_token=token,
        executor_app_name=app,
        executor_listen_host="127.0.0.1",
        executor_listen_port=int(port),
        # The stock three tries would race with a slow restart of the server.
        http_retry_times=150,
        http_retry_duration=1,
        dotenv_try=False,
    )
)
attempts = itertools.count(1)


def note(event):
    run = g.xxl_run_data
    with Path("record").open("a") as record:
        record.write(f"{event} {run.broadcastIndex}/{run.broadcastTotal} {run.executorParams}\n")


@runner.register
async def greet():
    note("start")
    g.logger.info("hello %s", g.xxl_run_data.executorParams)
    return f"greeted {g.xxl_run_data.executorParams}"


@runner.register
async def flaky():
    note("start")
    if next(attempts) <= 2:
        raise RuntimeError("not yet")
    return "at last"


@runner.register
async def hold():
    note("start")
    g.logger.info("holding")
    try:
        while not Path("release").exists():
            await asyncio.sleep(0.05)
    except asyncio.CancelledError:
        note("stopped")
        raise
    g.logger.info("going on")
    return "released"


runner.run_executor()
