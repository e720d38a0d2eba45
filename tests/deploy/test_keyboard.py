"""The operator's keys, on a real pseudo-terminal."""

import os
import pty
import select
import termios

import pytest

from deploy_g1.control.operator import Keyboard, OperatorCommand
from deploy_g1.protocol.phases import Phase, prompt


class Terminal:
    def __init__(self):
        self.keys, self.program = pty.openpty()
        self.before = termios.tcgetattr(self.program)
        self.keyboard = Keyboard(os.ttyname(self.program))

    def typed(self, text):
        os.write(self.keys, text)
        assert select.select([self.program], [], [], 5)[0], "The terminal kept the key to itself."
        return self.keyboard.commands()


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    made.keyboard.close()
    os.close(made.program)


@pytest.mark.parametrize(
    ("key", "command"),
    [
        (b"\r", OperatorCommand.CONFIRM),
        (b"s", OperatorCommand.SUCCESS),
        (b" ", OperatorCommand.STOP),
        (b"\x04", OperatorCommand.DAMP),
        (b"\x1a", OperatorCommand.STOP),
    ],
    ids=["Enter", "s", "Space", "Ctrl-D", "Ctrl-Z"],
)
def test_a_key_counts_at_once_and_only_once(terminal, key, command):
    assert (terminal.typed(key), terminal.keyboard.commands(), terminal.keyboard.is_lost) == (
        {command},
        set(),
        False,
    )


def test_a_line_for_the_shell_confirms_nothing_and_is_left_to_it(terminal):
    termios.tcsetattr(terminal.program, termios.TCSANOW, terminal.before)
    assert (terminal.typed(b"fg\n"), terminal.keyboard.is_lost) == (set(), True)
    assert os.read(terminal.program, 10) == b"fg\n"


def test_a_closed_terminal_is_lost(terminal):
    os.close(terminal.keys)
    assert terminal.keyboard.is_lost


def test_prompts_name_keys_only_where_they_work():
    assert "Enter or A starts the trial. Space or B stops" in prompt(Phase.CONFIRM_TRIAL, True)
    assert prompt(Phase.CONFIRM_BALANCE, False).endswith("Then press A, and it balances.")
