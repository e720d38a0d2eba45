"""Every place where MATE replaces a part of LeRobot, each with its reason.

A patch is the last resort, for what LeRobot has no argument, subclass or registry for. Each has a
test in `tests/policies/test_lerobot_patches.py` that shows LeRobot without it and with it, so a
patch that a new LeRobot makes needless can be found and removed.

The replacements for training lie in `mate_policies.plugin`, which passes them in.
"""

import contextlib
import functools
import inspect
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mate_data.exports.staging import ExportError
from mate_envs.base.errors import SetupError

if TYPE_CHECKING:
    from torch import nn

_Table = TypeVar("_Table")

#: Takes LeRobot's own function, and then that function's arguments.
Replacement = Callable[..., object]

#: The cache folder of the export that runs in this thread, if one does.
_export_cache: ContextVar[Path | None] = ContextVar("export_cache", default=None)


def incompatible(cause: str) -> SetupError:
    """Returns the error for a LeRobot that the patches do not fit, which names the `cause`."""
    import lerobot

    return SetupError(
        f"MATE's plug-in does not fit LeRobot {lerobot.__version__}: {cause}. Install LeRobot 0.7."
    )


def _patch(
    owner: ModuleType | type, name: str, parameters: Sequence[str], replacement: Replacement
) -> None:
    """Replaces a function or a method, whose first parameters but `self` must be these."""
    original = getattr(owner, name, None)
    if original is None:
        raise incompatible(f"{owner.__name__} has no {name}")
    found = [each for each in inspect.signature(original).parameters if each != "self"]
    if found[: len(parameters)] != list(parameters):
        raise incompatible(f"{name} takes other arguments")

    @functools.wraps(original)
    def patched(*arguments: object, **options: object) -> object:
        return replacement(original, *arguments, **options)

    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
    setattr(owner, name, staticmethod(patched) if is_static else patched)


# Exports


def _skip_embedding(original: Callable[[_Table], _Table], dataset: _Table) -> _Table:
    if _export_cache.get() is None:
        return original(dataset)
    return dataset


def _load_into_own_cache(
    original: Callable[..., _Table], *arguments: object, **options: object
) -> _Table:
    cache = _export_cache.get()
    if cache is None:
        return original(*arguments, **options)
    try:
        return original(*arguments, **options, cache_dir=str(cache))
    except FileNotFoundError as error:  # LeRobot would go on to look for the dataset on the Hub
        raise ExportError(f"LeRobot does not find a file that was just written: {error}") from error


def _skip_statistics(original: Callable[..., object], *arguments: object) -> object:
    if _export_cache.get() is None:
        return original(*arguments)
    return {}


def _start_in_this_context(
    original: Callable[[threading.Thread], None], thread: threading.Thread
) -> None:
    """So the thread knows whether it works for an export."""
    thread.run = functools.partial(copy_context().run, thread.run)  # type: ignore[method-assign]
    original(thread)


@functools.cache
def _patch_exporting() -> None:
    from lerobot.datasets import compute_stats, dataset_writer, io_utils, video_utils

    # LeRobot searches every frame for image files to embed, which takes most of an export's time.
    # An export has only videos.
    _patch(dataset_writer, "embed_images", ["dataset"], _skip_embedding)

    # LeRobot copies each table that it opens into the Hugging Face cache, which may be read-only
    # and would keep the copy. The only setting for that folder is shared by all threads.
    _patch(io_utils.Dataset, "from_parquet", ["path_or_paths"], _load_into_own_cache)

    # LeRobot computes statistics of every column and image, in a thread for each video. An export
    # stores its own instead. LeRobot's take about as long as rendering the images.
    _patch(dataset_writer, "compute_episode_stats", ["episode_data", "features"], _skip_statistics)
    _patch(compute_stats.RunningQuantileStats, "update", ["batch"], _skip_statistics)
    _patch(compute_stats.RunningQuantileStats, "get_statistics", [], _skip_statistics)
    _patch(video_utils._CameraEncoderThread, "start", [], _start_in_this_context)


@contextlib.contextmanager
def exporting(cache: Path) -> Iterator[None]:
    """Turns the patches for exports on, during the block and for this thread alone.

    Args:
        cache: A folder that does not exist yet. LeRobot copies the tables that it opens there.

    Yields:
        Nothing.
    """
    _patch_exporting()
    cache.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        short_path = Path(folder, "cache")  # the cache's whole path becomes part of a file's name
        short_path.symlink_to(cache)
        token = _export_cache.set(short_path)
        try:
            yield
        finally:
            _export_cache.reset(token)


# Training


class TrainingReplacements(NamedTuple):
    """What `patch_training` puts in the place of LeRobot's functions of these names."""

    make_dataloaders: Replacement
    make_policy: Replacement
    make_pre_post_processors: Replacement
    make_train_eval_datasets: Replacement
    make_sample_weighter: Replacement
    save_train_config: Replacement
    save_policy_config: Replacement


def patch_training(script: ModuleType, new: TrainingReplacements) -> None:
    """Patches how `lerobot-train` sets itself up and saves. Its training loop stays as it is.

    Args:
        script: The module of `lerobot-train`. Patch it only once.
        new: The replacements.

    Raises:
        SetupError: A function is missing, or takes other arguments.
    """
    from lerobot.configs import PreTrainedConfig
    from lerobot.configs.train import TrainPipelineConfig
    from lerobot.policies.groot.configuration_groot import GrootConfig
    from lerobot.utils import sample_weighting

    # LeRobot has no registry of samplers or readers. It samples uniformly, where EAIS samples by
    # weight, and it seeks in a video for every frame, which on a CPU takes longer than training.
    _patch(script, "make_dataloaders", ["cfg", "dataset"], new.make_dataloaders)

    # SmolVLA is built in bfloat16 whatever `dtype` says, and most CPUs are far slower at that.
    # This is also the moment for `backbone_weights`.
    _patch(script, "make_policy", ["cfg"], new.make_policy)

    # LeRobot has steps for relative actions, but ACT, Diffusion and SmolVLA have no option that
    # adds them.
    _patch(script, "make_pre_post_processors", ["policy_cfg"], new.make_pre_post_processors)

    # LeRobot validates on the last episodes of each task, even if their sources or variants are
    # trained on. It also normalises by statistics that only fit absolute actions.
    _patch(script, "make_train_eval_datasets", ["cfg"], new.make_train_eval_datasets)

    # LeRobot refuses a type of sample weighting that it does not know, such as `eais`.
    _patch(sample_weighting, "make_sample_weighter", ["config"], new.make_sample_weighter)

    # LeRobot writes this machine's paths into both configurations, and nothing about the rate and
    # observations that a policy needs. Checkpoints and pushes to the Hub both pass through here.
    _patch(TrainPipelineConfig, "_save_pretrained", ["save_directory"], new.save_train_config)
    _patch(PreTrainedConfig, "_save_pretrained", ["save_directory"], new.save_policy_config)

    # GR00T begins no chunk in the last frames of an episode, though it masks the steps beyond the
    # end. Our episodes end when the task is done, so it would never learn to let go.
    GrootConfig.drop_n_last_frames = 0


@contextlib.contextmanager
def backbone_weights(architecture: str, load: Callable[["nn.Module"], None]) -> Iterator[None]:
    """Gives other weights to the backbones that LeRobot builds during the block.

    LeRobot's policies take only weights that torchvision downloads from its own server. They also
    take the network apart at once, so its weights cannot be loaded by their names afterwards.

    Args:
        architecture: The name of a function in `torchvision.models`, such as `"resnet18"`.
        load: Loads the weights into a new network.

    Yields:
        Nothing.
    """
    import torchvision

    original = getattr(torchvision.models, architecture)

    def build(**options: object) -> "nn.Module":
        options["weights"] = None
        network = original(**options)
        load(network)
        return network

    setattr(torchvision.models, architecture, build)
    try:
        yield
    finally:
        setattr(torchvision.models, architecture, original)
