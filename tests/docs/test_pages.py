"""Commands are read from a page as a shell would read them."""

from pathlib import Path

import pytest

from tests.docs.pages import PAGES, commands_of
from tests.docs.sizes import is_run, small


@pytest.fixture
def read(monkeypatch):
    def commands(text):
        Path("new.md").write_text(text)
        monkeypatch.setitem(PAGES, "new", Path("new.md"))
        return commands_of("new")

    return commands


def test_variables_loops_and_chains_are_expanded(read):
    commands = read("""```sh
both="-o a=1 -o b=2"  # isn't a command
export MATE_TASKS=mine.py
for robot in 0 1; do
    mate view TASK $both \\
        --driver "robot_$robot=my policy" && mate info store-$robot
done
```""")
    assert [command.words for command in commands] == [
        ("mate", "view", "BottleRelay", "-o", "a=1", "-o", "b=2", "--driver", "robot_0=my policy"),
        ("mate", "info", "store-0"),
        ("mate", "view", "BottleRelay", "-o", "a=1", "-o", "b=2", "--driver", "robot_1=my policy"),
        ("mate", "info", "store-1"),
    ]
    assert commands[0].environment == {"MATE_TASKS": "mine.py"}


def test_only_complete_commands_are_taken_from_the_text(read):
    text = (
        "`mate verify`, `mate teleop`, `mate deploy run ... -o a=1`, "
        "`mate verify STORE [--json]` and `mate verfy`"
    )
    assert list(map(str, read(text))) == ["mate verify my-store", "mate verfy"]


def test_a_new_kind_of_command_is_not_passed_over(read):
    (command,) = read("```sh\nffplay video.mp4\n```")
    assert is_run(command)
    with pytest.raises(AssertionError, match=r"Add `ffplay video\.mp4` to SMALL"):
        small(command)
