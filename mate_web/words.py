"""The names in a task's code, as a page shows them to people."""

_PHRASES = {"time_limit": "time ran out"}


def in_words(name: str) -> str:
    """Returns a rule's or a role's `name`, such as `"lifted_by_sender"`, in lower-case words."""
    return _PHRASES.get(name, name.replace("_", " "))
