"""The names in a task's code, as a page shows them to people."""

import re

_PHRASES = {"time_limit": "time ran out"}


def in_words(name: str) -> str:
    """Returns a rule's or a role's `name`, such as `"lifted_by_sender"`, in lower-case words."""
    return _PHRASES.get(name, name.replace("_", " "))


def failure_text(failure: str) -> str:
    """Returns the name of a `failure` in words. One from another program may have no name."""
    return in_words(failure) or "no reason given"


def outcome_text(success: bool, failure: str) -> str:
    """Returns "Success" for a `success`, and else such as "Failure: time ran out" for `failure`."""
    return "Success" if success else f"Failure: {failure_text(failure)}"


def task_title(task_id: str) -> str:
    """Returns "Bottle Relay" for the `task_id` `"mate_envs/BottleRelay-v0"`."""
    name = task_id.rpartition("/")[2].rpartition("-v")[0]
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name)
