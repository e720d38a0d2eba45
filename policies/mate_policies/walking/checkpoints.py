"""A run's folder: `checkpoint.pt` to resume from, and `walker.npz` to use."""

import hashlib
import io
from pathlib import Path
from typing import NotRequired, TypedDict, cast

import torch
from torch import Tensor
from torch.optim.optimizer import StateDict

from mate_data.store.whole_file import written_whole
from mate_envs.base.errors import InputError
from mate_envs.base.json_types import JsonObject
from mate_envs.control.walkers.finding import FILE_NAME
from mate_policies.walking.settings import COMMITTED

CHECKPOINT = COMMITTED.name
FORMAT = 1
MAX_BYTES = 256 * 2**20


class RunState(TypedDict):
    """What only the run that wrote a checkpoint needs, in order to resume.

    Attributes:
        settings: The settings that a resumed run may not change.
        done: The steps of PPO that this run has taken.
        rng: The state of its random generator, as JSON.
        world: `TrainingEnv.arrays`, or nothing if PPO has not begun.
    """

    settings: JsonObject
    done: int
    rng: str
    world: list[Tensor]


class Checkpoint(TypedDict):
    """The content of `checkpoint.pt`.

    Attributes:
        agent: The weights. Each of the three networks also has its optimiser's state.
        steps: The steps of all runs so far.
        level: The difficulty that they have reached.
        upright: For a whole-body walker, the weights that walk. `agent` then squats and leans.
        run: The committed checkpoint lacks this.
        format: The version of the file's format.
        sha256: The hash of the file. It is not stored, but added by `read_checkpoint`.
    """

    agent: dict[str, Tensor]
    actor_optimizer: StateDict
    critic_optimizer: StateDict
    estimator_optimizer: StateDict
    steps: int
    level: float
    upright: NotRequired[dict[str, Tensor]]
    run: NotRequired[RunState]
    format: NotRequired[int]
    sha256: NotRequired[str]


def read_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint. It may hold only tensors and plain values, so no code in it can run.

    Args:
        path: The file, or a run's folder.

    Returns:
        Its content. Whether that fits the networks shows only when it is restored.
    """
    if path.is_dir():
        path = path / CHECKPOINT
    content = _content(path)
    try:
        stored = torch.load(io.BytesIO(content), weights_only=True, map_location="cpu")
    except Exception as error:  # its kind depends on where the file goes wrong
        raise InputError(
            f"{path} is no checkpoint of the walker, or is damaged ({type(error).__name__})."
        ) from error
    if not isinstance(stored, dict) or "agent" not in stored:
        raise InputError(f"{path} is no checkpoint of the walker.")
    if stored.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {stored['format']}, and this MATE reads {FORMAT}. Upgrade it."
        )
    stored["sha256"] = hashlib.sha256(content).hexdigest()
    return cast(Checkpoint, stored)


def _content(path: Path) -> bytes:
    if not path.is_file():
        advice = "Give --from a run of the walker, or zero."
        if path == COMMITTED:
            advice = "The wheel leaves it out: give --from with a clone's policies/walker."
        raise InputError(f"There is no checkpoint at {path}. {advice}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is no checkpoint of the walker: it is larger than {MAX_BYTES // 2**20} MiB."
        )
    return path.read_bytes()


def earlier_run(out: Path) -> Checkpoint | None:
    """Find the checkpoint to resume from.

    Args:
        out: The run's folder.

    Returns:
        The checkpoint, or None if the folder is missing or has only hidden files.

    Raises:
        InputError: If the folder holds anything else.
    """
    if (out / CHECKPOINT).is_file():
        checkpoint = read_checkpoint(out)
        if "run" in checkpoint:
            return checkpoint
    if not out.exists():
        return None
    if out.is_dir() and all(path.name.startswith(".") for path in out.iterdir()):
        return None
    raise InputError(f"{out} exists, and holds no run to resume. Choose another --out.")


def write_run(out: Path, checkpoint: Checkpoint, walker: bytes) -> None:
    """Write `checkpoint` and the file `walker` to the folder `out`, each whole or not at all."""
    packed = io.BytesIO()
    torch.save({**checkpoint, "format": FORMAT}, packed)
    for name, content in ((CHECKPOINT, packed.getvalue()), (FILE_NAME, walker)):
        with written_whole(out / name, Path(name).suffix, overwrite=True) as file:
            file.write(content)
