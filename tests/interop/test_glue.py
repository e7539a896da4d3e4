"""Source code that the server keeps and the executor runs."""

import pytest

from harness.executors import JAVA

GROOVY = """
import com.xxl.job.core.context.XxlJobHelper
import com.xxl.job.core.handler.IJobHandler

class Job extends IJobHandler {
    void execute() { XxlJobHelper.log("EDITION 版 " + XxlJobHelper.jobParam) }
}
"""
SHELL = 'echo "EDITION 版 $1"'


def add(server, language, source):
    server.cli("job", "add", "glue", "--group", "billing", "--param", "a b", "--language", language, "--script", source)


def run_and_expect(server, line):
    [run] = server.outcome(server.trigger("glue"))
    assert run["status"] == "succeeded", run["message"]
    server.log_with(run["id"], line)


# The Groovy that 2.2.0 depends on cannot compile on Java 17.
@pytest.mark.parametrize(
    ("client", "language"),
    [(client, "shell") for client in JAVA] + [(client, "groovy") for client in JAVA if client != "java-2.2.0"],
)
def test_a_changed_source_runs_the_new_code(server, join, client, language):
    source = {"shell": SHELL, "groovy": GROOVY}[language]
    join(client)
    add(server, language, source.replace("EDITION", "first"))
    run_and_expect(server, "first 版 a b\n")

    server.cli("job", "edit", "glue", "--language", language, "--script", source.replace("EDITION", "second"))
    run_and_expect(server, "second 版 a b\n")

    server.cli("job", "rollback", "glue", "1")
    run_and_expect(server, "first 版 a b\n")


@pytest.mark.parametrize("client", JAVA)
def test_a_failing_shell_job_fails(server, join, client):
    join(client)
    server.cli("job", "add", "glue", "--group", "billing", "--shell", 'echo "shard $2 of $3 broke" >&2; exit 3')
    [run] = server.outcome(server.trigger("glue"))
    assert run["status"] == "failed"
    assert "exit value(3)" in run["message"]
    server.log_with(run["id"], "shard 0 of 1 broke")


@pytest.mark.parametrize(("client", "refusal"), [("go", "not registered"), ("pyxxl", "not found")])
def test_the_other_libraries_refuse_it(server, join, client, refusal):
    join(client)
    add(server, "shell", SHELL)
    [run] = server.outcome(server.trigger("glue"))
    assert run["status"] == "failed"
    assert refusal in run["message"]
