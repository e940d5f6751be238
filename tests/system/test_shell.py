"""The command line as a whole."""

import os
import pty
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from corpusmill.cli import main
from corpusmill.cli.contents import CONTENTS, EXAMPLES, MODULES, commands_in
from tests.support.reference_pages import commands
from tests.support.roots import DEMO
from tests.system.processes import SCRIPTS, cli


def test_help_lists_every_command_in_a_group():
    text = cli("--help").stdout
    assert all(f"\n{title}:\n" in text for title in CONTENTS)
    assert all(f"\n  {name} " in text for name in main.commands)


@pytest.mark.parametrize("module", MODULES)
def test_the_commands_of_each_module_are_listed(module):
    assert tuple(commands_in(module)) == MODULES[module]


@pytest.mark.parametrize(
    ("name", "unneeded"), [("build", "corpusmill.api.corpus"), ("search", "corpusmill.api.lm")]
)
def test_a_command_imports_only_what_it_needs(name, unneeded):
    code = (
        f"import sys, corpusmill.cli; corpusmill.cli.main.commands[{name!r}]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {unneeded, "corpusmill.cli.classify", "pyarrow.compute"} & set(loaded)


@pytest.mark.parametrize(("path", "command"), list(commands()), ids=lambda v: getattr(v, "name", v))
def test_each_example_is_shown_and_parses(path, command):
    example = EXAMPLES[path.removeprefix("corpusmill ")]
    assert example in command.epilog
    command.make_context(path, shlex.split(example.removeprefix(path)))


def test_completion():
    env = {
        "_CORPUSMILL_COMPLETE": "bash_complete",
        "COMP_WORDS": "corpusmill lm pe",
        "COMP_CWORD": 2,
    }
    assert cli(env=env).stdout.split() == ["plain,perplexity"]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colours_unless_no_color_is_set(demo_root, no_color):
    ours, theirs = pty.openpty()
    command = [SCRIPTS / "corpusmill", "search", demo_root, "tea", "-k", "1"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[" in os.read(ours, 1 << 16)) == (not no_color)


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_closed_pipe_ends_a_command_quietly(demo_root, format):
    command = [SCRIPTS / "corpusmill", "sql", demo_root, "FROM ppmi LIMIT 900", "--format", format]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == b""


@pytest.mark.parametrize("moment", ["starting Spark", "tokenize:"])
def test_ctrl_c_leaves_no_process_behind(tmp_path, moment):
    command = [SCRIPTS / "corpusmill", "build", DEMO, "--out", tmp_path]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert any(moment in line for line in process.stderr)
    while not process.children():
        assert process.poll() is None
    time.sleep(0.3)
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 1
    assert "Traceback" not in process.stderr.read()
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(children, 5)[1])
