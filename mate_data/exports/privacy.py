"""Exports are published, so they hold no folder names of the machine, and no passwords in addresses."""

import re
from pathlib import Path
from typing import Any

#: What users write as prose, in which a slash is no path.
_PROSE = ("instruction", "operator")
#: A path starts a text, or follows a separator, as in ``policy:/runs/a,stats=/data/b``. Its folders may have spaces.
_FOLDERS = re.compile(
    r"""(?:^|(?<=[\s=,:'"(\[]))
    (?:file://(?=/)|~[\w.-]*|\.\.|[A-Za-z]:(?=\\))?
    (?!(?<=:)//)[/\\](?=\S)
    (?:(?:(?![\s=,:][/\\]).)*[/\\](?=[^/\\]))?""",
    re.VERBOSE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def _without_folders(text: str) -> str:
    home = str(Path.home())
    if len(home) > 1:  # its own last part is the user's name
        text = re.sub(rf"(?<![\w/]){re.escape(home)}/?(?![\w./-])", "~", text)
    return _FOLDERS.sub("", _CREDENTIALS.sub("", text))


def public(value: Any) -> Any:
    """A copy of a JSON value, such as a provenance, in which each absolute path is cut down to its last part."""
    if isinstance(value, dict):
        return {public(key): each if key in _PROSE else public(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [public(each) for each in value]
    return _without_folders(value) if isinstance(value, str) else value
