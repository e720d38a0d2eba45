"""A run's folder: ``checkpoint.pt`` to resume from, and ``walker.npz`` to use."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.control.walkers.finding import FILE_NAME
from mate_policies.walking.settings import COMMITTED

CHECKPOINT, FORMAT, MAX_BYTES = COMMITTED.name, 1, 256 * 2**20


def read_checkpoint(path: Path) -> dict[str, Any]:
    """From the file, or from a run's folder, with its ``sha256``. It may hold only tensors and plain values."""
    path = path / CHECKPOINT if path.is_dir() else path
    if not path.is_file():
        advice = (
            "The wheel leaves it out: give --from with a clone's policies/walker."
            if path == COMMITTED
            else ""
        )
        raise InputError(
            f"There is no checkpoint at {path}. {advice or 'Give --from a run of the walker, or zero.'}"
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is no checkpoint of the walker: it is larger than {MAX_BYTES // 2**20} MiB."
        )
    content = path.read_bytes()
    try:
        state = torch.load(io.BytesIO(content), weights_only=True, map_location="cpu")
    except Exception as error:  # which kind depends on where the file goes wrong
        raise InputError(
            f"{path} is no checkpoint of the walker, or is damaged ({type(error).__name__})."
        ) from error
    if not isinstance(state, dict) or "agent" not in state:
        raise InputError(f"{path} is no checkpoint of the walker.")
    if state.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {state['format']}, and this MATE reads {FORMAT}. Upgrade it."
        )
    return state | {"sha256": hashlib.sha256(content).hexdigest()}


def earlier_run(out: Path) -> dict[str, Any] | None:
    """The checkpoint to resume from. A folder that holds anything else is refused."""
    if (out / CHECKPOINT).is_file() and "run" in (state := read_checkpoint(out)):
        return state
    if out.exists() and (
        not out.is_dir() or any(not path.name.startswith(".") for path in out.iterdir())
    ):
        raise InputError(f"{out} exists, and holds no run to resume. Choose another --out.")
    return None


def write(out: Path, state: Mapping[str, Any], walker: bytes) -> None:
    torch.save({**state, "format": FORMAT}, packed := io.BytesIO())
    for name, content in ((CHECKPOINT, packed.getvalue()), (FILE_NAME, walker)):
        with written_whole(out / name, Path(name).suffix, overwrite=True) as file:
            file.write(content)
