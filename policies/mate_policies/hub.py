"""Models on the Hugging Face Hub, by their id."""

import re
from pathlib import Path

from mate_envs.base.errors import InputError
from mate_envs.base.extras import require_lerobot
from mate_envs.base.files import user_path

_ID = re.compile(r"(?P<repo>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?", re.ASCII)
_USUAL_FOLDERS = ("runs", "policies", "outputs", "checkpoints")


def is_hub_id(name: str) -> bool:
    """Whether `name` is `USER/MODEL` or `USER/MODEL@REVISION`.

    It is not if `USER` is a folder here, or a usual name of one. So a mistyped path never
    downloads a stranger's model.
    """
    match = _ID.fullmatch(name)
    if match is None:
        return False
    owner = match["owner"]
    return owner not in _USUAL_FOLDERS and not user_path(owner).exists()


def download(name: str, revision: str | None = None, only: str | None = None) -> Path:
    """Download a model, unless the Hub's cache has it.

    Args:
        name: `USER/MODEL` or `USER/MODEL@REVISION`.
        revision: The revision, if `name` has none.
        only: The name of a single file to download.

    Returns:
        The model's folder in the Hub's cache.
    """
    require_lerobot()
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    repo, _, named_revision = name.partition("@")
    try:
        folder = snapshot_download(
            repo,
            revision=named_revision or revision,
            allow_patterns=only,
            ignore_patterns="checkpoints/*",
        )
    except (OSError, ValueError, HfHubHTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} is no folder here, and the Hugging Face Hub did not give it: {reason}"
        ) from error
    return Path(folder)
