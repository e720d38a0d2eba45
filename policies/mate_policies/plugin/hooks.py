"""Wraps the functions with which ``lerobot-train`` sets itself up. Its training loop stays as it is."""

import copy
import functools
import inspect
import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

import lerobot
import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import EpisodeAwareSampler
from lerobot.utils import sample_weighting
from torch.utils.data import DataLoader

from mate_envs.base.errors import InputError, SetupError
from mate_policies.contract import Contract
from mate_policies.eais.stored import DatasetWeights
from mate_policies.eais.weights import effective_sample_size
from mate_policies.plugin import backbone, memory, normalising, saving, split
from mate_policies.plugin.env import MateEnvConfig
from mate_policies.plugin.sampler import WeightedSampler
from mate_policies.tables import ACTION, Tables
from mate_policies.training_extras import Extras

SCRIPT, EAIS = "lerobot.scripts.lerobot_train", "eais"
_LOADER_OPTIONS = ("batch_size", "generator", "pin_memory", "drop_last")
_WORKER_OPTIONS = (
    "collate_fn",
    "num_workers",
    "prefetch_factor",
    "persistent_workers",
    "multiprocessing_context",
)


def _misfit(what: str) -> SetupError:
    return SetupError(
        f"MATE's plug-in does not fit LeRobot {lerobot.__version__}: {what}. Install LeRobot 0.7."
    )


class Hooks:
    """Each method stands in for a function of LeRobot's, which it gets as ``stock``."""

    def __init__(self) -> None:
        #: What only a recipe can ask for.
        self.extras = Extras(least_spread=0)  # stock lerobot-train normalises as it does without us
        #: Called when LeRobot has accepted its configuration.
        self.on_start: Callable[[], None] = lambda: None
        self._tables: Tables | None = None
        self._contract: Contract | None = None
        self._sampling = False

    def _local(self, purpose: str) -> Tables:
        if self._tables is None:
            raise InputError(f"{purpose} needs a dataset of Parquet files that is not streamed.")
        return self._tables

    def make_train_eval_datasets(self, stock: Any, cfg: Any) -> tuple[Any, Any]:
        self.on_start()
        saving.reveal_paths(cfg)
        self._sampling = False
        training, validation = stock(cfg)
        is_local = not cfg.dataset.streaming and training.meta.storage_format == "lerobot"
        self._tables = tables = Tables(training.root) if is_local else None
        self._contract = Contract.of_dataset(tables) if tables else None
        if self._contract and isinstance(cfg.env, MateEnvConfig):
            cfg.env.check(self._contract)
        if validation is not None and tables and split.ROOT in tables.features:
            episodes = sorted([*training.episodes, *validation.episodes])
            parts = split.split_by_family(tables, episodes, cfg.dataset.eval_split)
            logging.info(
                "Split by family: %d training and %d validation episodes", *map(len, parts)
            )
            if parts[1] != sorted(validation.episodes):
                training, validation = (
                    stock(_only(cfg, part, part is parts[0]))[0] for part in parts
                )
        self._adapt_statistics(training.meta.stats, cfg.trainable_config)
        return training, validation

    def _adapt_statistics(self, statistics: dict[str, Any], policy: Any) -> None:
        if self.extras.relative_actions:
            if (
                policy.n_obs_steps != 1
            ):  # LeRobot would train on the oldest state and act on the newest
                raise InputError("relative_actions needs policy.n_obs_steps = 1.")
            tables = self._local("relative_actions")
            chosen = normalising.relative_entries(tables, self.extras.relative_actions)
            statistics[ACTION] |= normalising.relative_statistics(
                tables, chosen, policy.action_delta_indices or [0]
            )
        if self.extras.least_spread:
            normalising.widen(statistics, self.extras.least_spread)

    def make_policy(self, stock: Any, cfg: Any, **options: Any) -> Any:
        has_cameras = options["ds_meta"].camera_keys and hasattr(cfg, "pretrained_backbone_weights")
        with ExitStack() as exits:
            if self.extras.backbone and has_cameras:
                cfg.pretrained_backbone_weights = None
                exits.enter_context(backbone.pretrained(cfg.vision_backbone, self.extras.backbone))
            policy = stock(cfg, **options)
        # SmolVLA is built in bfloat16 whatever this option says, and most CPUs are far slower at that.
        return policy.float() if cfg.dtype is torch.float32 else policy

    def make_pre_post_processors(
        self, stock: Any, policy_cfg: Any, **options: Any
    ) -> tuple[Any, Any]:
        before, after = stock(policy_cfg, **options)
        if self.extras.relative_actions:
            tables = self._local("relative_actions")
            chosen = normalising.relative_entries(tables, self.extras.relative_actions)
            normalising.add_relative_steps(before, after, tables.names(ACTION), chosen)
        elif normalising.is_relative(before) and not getattr(
            policy_cfg, "use_relative_actions", False
        ):
            # The dataset's statistics are of absolute actions, so a policy that is fine-tuned keeps its own.
            for overrides in (
                options.get(f"{side}processor_overrides", {}) for side in ("pre", "post")
            ):
                for step in overrides.values():
                    step.pop("stats", None)
            return stock(policy_cfg, **options)
        return before, after

    def make_dataloaders(self, stock: Any, cfg: Any, dataset: Any, *others: Any) -> tuple[Any, Any]:
        loader, validation_loader = stock(cfg, dataset, *others)
        changes: dict[str, Any] = {}
        if cfg.sample_weighting is not None and cfg.sample_weighting.type == EAIS:
            changes["sampler"], self._sampling = self._sampler(cfg, dataset, loader.sampler), True
        if self.extras.in_memory and (
            reason := memory.obstacle(dataset) if self._tables else "it is not local"
        ):
            logging.warning("The dataset stays on disk, since %s.", reason)
        elif self.extras.in_memory:
            changes |= {"dataset": memory.InMemory(dataset), "collate_fn": memory.as_it_is}
        if changes:
            kept = (
                "dataset",
                "sampler",
                *_LOADER_OPTIONS,
                *(() if "dataset" in changes else _WORKER_OPTIONS),
            )
            loader = DataLoader(**{name: getattr(loader, name) for name in kept} | changes)
        return loader, validation_loader

    def _sampler(self, cfg: Any, dataset: Any, stock: Any) -> WeightedSampler:
        tables = self._local("EAIS")
        if type(stock) is not EpisodeAwareSampler:
            raise _misfit(f"its sampler is a {type(stock).__name__}")
        if (steps := getattr(cfg.trainable_config, "n_action_steps", None)) is None:
            raise InputError(
                f"EAIS needs a policy with n_action_steps, which {cfg.trainable_config.type} lacks."
            )
        source = DatasetWeights(tables, steps)
        weights = source.computed().product if (stored := source.stored()) is None else stored
        frames = np.array(stock.indices)
        weights = weights[
            np.searchsorted(
                source.index, dataset.hf_dataset.data.column("index").to_numpy()[frames]
            )
        ]
        sizes = (steps, effective_sample_size(weights), len(frames))
        logging.info(
            "EAIS with n_action_steps %d: an effective sample size of %.0f in %d frames", *sizes
        )
        sampler = WeightedSampler(frames, weights, cfg.seed or 0)
        sampler.load_state_dict(stock.state_dict())
        return sampler

    def make_sample_weighter(self, stock: Any, config: Any, *others: Any, **options: Any) -> Any:
        """EAIS weighs the draws, not the loss. Without this hook, LeRobot refuses the type: it cannot be lost."""
        if config.type != EAIS:
            return stock(config, *others, **options)
        if not self._sampling:
            raise _misfit("the EAIS sampler was not installed")
        return None

    def save_train_config(self, stock: Any, cfg: Any, save_directory: Path) -> None:
        """LeRobot saves this with every checkpoint, and with a model that it pushes to the Hub."""
        stock(cfg, save_directory)
        saving.hide_paths_of_run(save_directory)
        if self._contract:
            self._contract.write(save_directory)

    def save_policy_config(self, stock: Any, config: Any, save_directory: Path) -> None:
        stock(config, save_directory)
        saving.hide_paths_of_policy(save_directory)


def _only(cfg: Any, episodes: list[int], transformed: bool) -> Any:
    part = copy.deepcopy(cfg)
    part.dataset.episodes, part.dataset.exclude_episodes, part.dataset.eval_split = (
        episodes,
        None,
        0.0,
    )
    part.dataset.image_transforms.enable &= transformed
    return part


def _wrap(home: Any, name: str, hook: Callable[..., Any]) -> None:
    """Put ``hook`` in place of a module's function or a class's method."""
    stock = getattr(home, name, None)
    if stock is None:
        raise _misfit(f"{home.__name__} has no {name}")
    first = 1 if isinstance(home, type) else 0  # a method's own name for its object does not matter
    parameters = inspect.signature(hook).parameters.values()
    ours = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD][1:]
    if list(inspect.signature(stock).parameters)[first : len(ours)] != ours[first:]:
        raise _misfit(f"{name} takes other arguments")

    @functools.wraps(stock)
    def wrapped(*arguments: Any, **options: Any) -> Any:
        return hook(stock, *arguments, **options)

    setattr(home, name, wrapped)


@functools.cache
def install(script: ModuleType) -> Hooks:
    """Once per process. A function that is missing, or takes other arguments, is an error."""
    hooks = Hooks()
    for name in (
        "make_dataloaders",
        "make_policy",
        "make_pre_post_processors",
        "make_train_eval_datasets",
    ):
        _wrap(script, name, getattr(hooks, name))
    _wrap(sample_weighting, "make_sample_weighter", hooks.make_sample_weighter)
    _wrap(TrainPipelineConfig, "_save_pretrained", hooks.save_train_config)
    _wrap(PreTrainedConfig, "_save_pretrained", hooks.save_policy_config)
    return hooks


def install_if_training() -> None:
    """The script is a module of its own under ``lerobot-train``, and ``__main__`` under ``python -m``."""
    for module in filter(None, map(sys.modules.get, (SCRIPT, "__main__"))):
        if getattr(module.__spec__, "name", "") == SCRIPT:
            install(module)
