"""Reads the commands of the docs: all in shell blocks, and the complete ones in the text."""

import re
import shlex
from dataclasses import dataclass, field
from string import Template

import typer

from mate_cli.main import app
from tests.helpers import ROOT

_MATE = typer.main.get_command(app)
_DOCS = ROOT / "docs"
PAGES = {name: ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING")} | {
    page.relative_to(_DOCS).with_suffix("").as_posix(): page for page in sorted(_DOCS.rglob("*.md"))
}
#: What a reader would put in. The stand-in's interface takes the place of a robot's.
PLACEHOLDERS = {
    "TASK": "BottleRelay",
    "STORE": "my-store",
    "ID": "BottleRelay-000000",
    "DATASET": "my-dataset",
    "DIR": "my-dataset",
    "FOLDER": "scene",
    "RECIPE": "compact-state",
    "POLICY": "policies/bottle-relay-pixels",
    "WALKER...": "mate",
    "eth0": "lo",
}
_CODE = re.compile(r"```(?P<language>\w*)\n(?P<block>.*?)```|`(?P<span>[^`]+)`", re.DOTALL)
_PROGRAM = re.compile(
    r"(mate|python3?|lerobot-[\w-]+|ray|hf|minari|pip|pytest|make|sudo|git|npm|adb)\s"
)
_LOOP = re.compile(r"(?ms)^\s*for (\w+) in ([^;]*); do$(.*?)^\s*done$")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    #: What the page has exported before it.
    environment: dict[str, str] = field(default_factory=dict)

    def __str__(self):
        return " ".join(self.words)

    def matches(self, pattern):
        return bool(re.match(pattern, str(self)))


def commands_of(page):
    """The page's commands in order, without repeats. Variables and placeholders are filled in."""
    variables = {"PWD": "."}
    exported = {}
    commands = []
    for line in _lines(PAGES[page].read_text(encoding="utf-8")):
        words = shlex.split(Template(line).safe_substitute(variables), comments=True)
        if not words:
            continue
        if words[0] == "export":
            exported.update(word.split("=", 1) for word in words[1:])
            variables.update(exported)
        elif all(re.match(r"\w+=", word) for word in words):
            variables.update(word.split("=", 1) for word in words)
        else:
            command = Command(_filled(words), dict(exported))
            if command not in commands:
                commands.append(command)
    return commands


def _lines(text):
    for code in _CODE.finditer(text):
        if code["language"] in ("sh", "bash", "shell", "console"):
            script = _LOOP.sub(_unrolled, code["block"].replace("\\\n", ""))
            for line in script.splitlines():
                yield from re.sub(r"(^|\s)#.*", "", line).split("&&")
        elif code["span"] and _PROGRAM.match(code["span"]):
            # A synopsis has its optional parts in brackets.
            line = re.sub(r" \[--.*?\]", "", code["span"])
            if _is_complete(_filled(shlex.split(line))):
                yield line


def _unrolled(loop):
    name, values, body = loop.groups()
    return "".join(f"\n{name}={value}{body}" for value in values.split())


def _filled(words):
    program = words[0].removeprefix(".venv/bin/")
    return (program, *(PLACEHOLDERS.get(word, word) for word in words[1:]))


def _is_complete(words):
    """Whether a reader can type it as it is. A bare `mate verify` only names that command."""
    if "..." in words:
        return False
    if words[0] != "mate":
        return True
    command = _MATE
    arguments = list(words[1:])
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command = command.commands[arguments.pop(0)]
    if hasattr(command, "commands"):
        return bool(arguments)  # a misspelt subcommand is run, and fails
    given = command.make_context("mate", arguments, resilient_parsing=True).params
    return all(given.get(each.name) is not None for each in command.params if each.required)
