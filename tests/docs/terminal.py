"""Runs documented commands at their small size, and checks what they print and write."""

import contextlib
import io
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

from tests.docs.sizes import small
from tests.helpers import ROOT, virtual_display
from tests.web.player import served

_SERVER = r"mate (teleop serve|deploy standin)"
_PLAYER = r"mate (view|replay) .*--web"
_WINDOW = r"mate (view|replay)(?!.* --out)"
#: A new process takes many seconds to import LeRobot. So only the commands that load our plug-in,
#: or that measure processes, get one.
_IN_THIS_PROCESS = r"mate (?!.*--ray )|lerobot-edit-dataset|python -m benchmarks\.(?!memory|teleop)"
_MODULES = {"mate": "mate_cli", "lerobot-edit-dataset": "lerobot.scripts.lerobot_edit_dataset"}
_OUTPUT = r"(?:--out|--output_dir|--new_root|--overlay)[ =](\S+)"


class Terminal(contextlib.ExitStack):
    """A shell. A server runs in the background until the next one starts or the shell closes."""

    link = None

    def type(self, command):
        entry = small(command)
        words = [self.link if word == "LINK" else word for word in command.words]
        words += shlex.split(entry.options)
        with mock.patch.dict(os.environ, command.environment, PYTHONPATH=str(ROOT)):
            if command.matches(_SERVER):
                self.close()
                self.link = self.enter_context(serving(words)).get("links", {}).get("robot_1")
                return
            if command.matches(_PLAYER):
                with served(*words[1:]) as server:
                    assert server.interrupt() == 0, server.errors()
                return
            if command.matches(_WINDOW):
                result = _run_apart([*virtual_display(), *_program_line(words)])
            elif command.matches(_IN_THIS_PROCESS) and not command.environment:
                result = _run_here(words)
            else:
                result = _run_apart(_program_line(words))
        said = f"$ {shlex.join(words)}\n{result.stdout}"
        print(said)
        assert result.returncode in entry.exit_codes, said
        assert re.search(entry.prints, result.stdout), said
        for path in map(Path, re.findall(_OUTPUT, str(command))):
            assert any(path.iterdir()) if path.is_dir() else path.stat().st_size, said


@contextlib.contextmanager
def serving(words):
    """Starts a server that prints JSON, and gives its first line."""
    with subprocess.Popen(
        _program_line(words), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            first = server.stdout.readline()
            assert first, f"`{shlex.join(words)}` did not start."
            yield json.loads(first)
            assert server.poll() is None, f"`{shlex.join(words)}` ended by itself."
        finally:
            server.terminate()
            server.communicate()


def _program_line(words):
    """With the program of this Python's environment, which need not be activated."""
    return [str(Path(sys.executable).with_name(words[0])), *words[1:]]


def _run_apart(line):
    with tempfile.TemporaryFile("w+") as output:  # Ray's daemons would hold a pipe open
        code = subprocess.call(
            line, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=600
        )
        output.seek(0)
        return subprocess.CompletedProcess(line, code, output.read())


def _run_here(words):
    module, *arguments = words[2:] if words[0] == "python" else [_MODULES[words[0]], *words[1:]]
    output = io.StringIO()
    code = 0
    with (
        mock.patch.object(sys, "argv", [module, *arguments]),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*found in sys.modules")  # one benchmark imports another
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as end:
            code = end.code or 0
    return subprocess.CompletedProcess(words, code, output.getvalue())
