"""What the plug-in does while `lerobot-train` sets itself up.

Before its loop, that script calls one function each to make the dataset, the policy, the
normalising processors and the data loaders. MATE wraps these functions, to add EAIS, its own
statistics and `mate.json` without a training loop of its own.

`mate_data.exports.lerobot.patches` installs these hooks, and says why LeRobot needs each.
"""

import contextlib
import functools
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import cast

import torch
from lerobot.configs import PreTrainedConfig
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_metadata import LeRobotDatasetMetadata
from lerobot.policies import PreTrainedPolicy
from lerobot.utils.sample_weighting import SampleWeighter, SampleWeightingConfig
from torch.utils.data import DataLoader

from mate_data.datasets.description import FILE
from mate_data.datasets.quantiles import Statistics
from mate_data.datasets.tables import ACTION, STATE, Tables
from mate_data.exports.lerobot.patches import TrainingReplacements, incompatible, patch_training
from mate_envs.base.errors import InputError
from mate_policies.contract import Contract
from mate_policies.contract_checks import check_fine_tuning
from mate_policies.plugin import (
    backbone,
    checkpoint_paths,
    groot,
    loading,
    memory,
    normalising,
    split,
)
from mate_policies.plugin.env import MateEnvConfig
from mate_policies.plugin.normalising import Processors
from mate_policies.plugin.sampler import eais_sampler
from mate_policies.training_extras import Extras

#: The module of `lerobot-train`.
SCRIPT = "lerobot.scripts.lerobot_train"
#: The value of `--sample_weighting.type` that selects EAIS.
EAIS = "eais"

#: Without a recipe, `lerobot-train` normalises as it does without the plug-in.
_NO_EXTRAS = Extras(least_spread=0)
_LOADER_OPTIONS = ("dataset", "sampler", "batch_size", "generator", "pin_memory", "drop_last")
_WORKER_OPTIONS = (
    "collate_fn",
    "num_workers",
    "prefetch_factor",
    "persistent_workers",
    "multiprocessing_context",
)

#: For training, and for validation if there is any.
_Loaders = tuple[DataLoader[object], DataLoader[object] | None]


class Hooks:
    """The hooks, and what they learn about the run.

    A hook takes the place of LeRobot's function of the same name, which it gets as `original`.
    """

    def __init__(self) -> None:
        self._extras = _NO_EXTRAS
        self._on_start: Callable[[], None] | None = None
        self._tables: Tables | None = None
        self._contract: Contract | None = None
        self._has_eais_sampler = False

    @contextlib.contextmanager
    def recipe(self, extras: Extras, on_start: Callable[[], None]) -> Iterator[None]:
        """Applies a recipe to the run that starts during the block.

        Args:
            extras: The options that only a recipe has.
            on_start: Is called when LeRobot has accepted its configuration.

        Yields:
            Nothing.
        """
        self._extras = extras
        self._on_start = on_start
        try:
            yield
        finally:
            self._extras = _NO_EXTRAS
            self._on_start = None

    def replacements(self) -> TrainingReplacements:
        """Returns the hooks, for `patch_training`."""
        return TrainingReplacements(
            make_dataloaders=self._make_dataloaders,
            make_policy=self._make_policy,
            make_pre_post_processors=self._make_pre_post_processors,
            make_train_eval_datasets=self._make_train_eval_datasets,
            make_sample_weighter=self._make_sample_weighter,
            save_train_config=self._save_train_config,
            save_policy_config=self._save_policy_config,
        )

    def _local_tables(self, purpose: str) -> Tables:
        if self._tables is None:
            raise InputError(f"{purpose} needs a dataset of Parquet files that is not streamed.")
        return self._tables

    def _make_train_eval_datasets(
        self, original: split.MakeDatasets, cfg: TrainPipelineConfig
    ) -> split.Datasets:
        """The first hook of a run. Learns what it trains on, and splits that by family."""
        if self._on_start:
            self._on_start()
        checkpoint_paths.reveal_paths(cfg)
        self._tables = None
        self._contract = None
        self._has_eais_sampler = False

        training, validation = original(cfg)
        if not cfg.dataset.streaming and training.meta.storage_format == "lerobot":
            self._tables = Tables(training.root)
            self._contract = Contract.of_dataset(self._tables)
            start = cfg.trainable_config.pretrained_path
            if start and (Path(start) / FILE).is_file():
                check_fine_tuning(Contract.of_checkpoint(Path(start)), self._contract)
            if isinstance(cfg.env, MateEnvConfig):
                cfg.env.check(self._contract)
            training, validation = split.resplit(original, cfg, self._tables, training, validation)
        self._adapt_statistics(training.meta.stats, cfg.trainable_config)
        return training, validation

    def _adapt_statistics(
        self, statistics: dict[str, Statistics], policy: PreTrainedConfig
    ) -> None:
        if self._extras.relative_actions:
            # With more, LeRobot would train on the oldest state and act on the newest.
            if policy.n_obs_steps != 1:
                raise InputError("relative_actions needs policy.n_obs_steps = 1.")
            tables = self._local_tables("relative_actions")
            is_relative = normalising.relative_entries(tables, self._extras.relative_actions)
            if groot.is_groot(policy):
                groot.make_relative(policy, tables, is_relative)
            else:
                offsets = [each for each in policy.action_delta_indices or [0] if each >= 0]
                statistics[ACTION] |= normalising.relative_statistics(tables, is_relative, offsets)
        if self._extras.least_spread:
            normalising.widen(statistics, self._extras.least_spread)
            if groot.is_groot(policy):
                groot.keep_rare_values(statistics)

    def _make_policy(
        self,
        original: Callable[..., PreTrainedPolicy],
        cfg: PreTrainedConfig,
        *,
        ds_meta: LeRobotDatasetMetadata,
        **options: object,
    ) -> PreTrainedPolicy:
        """Builds the policy on the recipe's backbone, and in the precision that was asked for."""
        has_backbone = ds_meta.camera_keys and hasattr(cfg, "pretrained_backbone_weights")
        with contextlib.ExitStack() as stack:
            if self._extras.backbone and has_backbone:
                cfg.pretrained_backbone_weights = None
                stack.enter_context(backbone.pretrained(cfg.vision_backbone, self._extras.backbone))
            policy = original(cfg, ds_meta=ds_meta, **options)
        resumed = options.get("pretrained_path")
        source = resumed or cfg.pretrained_path
        if source and not (cfg.use_peft or options.get("defer_weight_load")):
            loading.check_weights(policy, str(source), 1 if resumed else loading.BASE_MODEL_SHARE)
        return policy.float() if cfg.dtype is torch.float32 else policy

    def _make_pre_post_processors(
        self, original: Callable[..., Processors], policy_cfg: PreTrainedConfig, **options: object
    ) -> Processors:
        """Adds the steps for relative actions, or keeps a checkpoint's with their statistics."""
        if groot.is_groot(policy_cfg):
            return self._make_groot_processors(original, policy_cfg, options)
        preprocessor, postprocessor = original(policy_cfg, **options)
        if self._extras.relative_actions:
            tables = self._local_tables("relative_actions")
            is_relative = normalising.relative_entries(tables, self._extras.relative_actions)
            normalising.add_relative_steps(preprocessor, postprocessor, tables, is_relative)
            return preprocessor, postprocessor

        has_own_option = getattr(policy_cfg, "use_relative_actions", False)
        if normalising.has_relative_step(preprocessor) and not has_own_option:
            # The dataset's statistics are of absolute actions, so the policy keeps its own.
            for key in ("preprocessor_overrides", "postprocessor_overrides"):
                overrides = cast(Mapping[str, dict[str, object]], options.get(key, {}))
                for step_overrides in overrides.values():
                    step_overrides.pop("stats", None)
            return original(policy_cfg, **options)
        return preprocessor, postprocessor

    def _make_groot_processors(
        self,
        original: Callable[..., Processors],
        policy_cfg: PreTrainedConfig,
        options: dict[str, object],
    ) -> Processors:
        if options.get("pretrained_path"):  # a checkpoint keeps its own statistics
            return original(policy_cfg, **options)
        statistics = dict(cast(Mapping[str, Statistics], options["dataset_stats"]))
        if self._extras.relative_actions:
            tables = self._local_tables("relative_actions")
            is_relative = normalising.relative_entries(tables, self._extras.relative_actions)
            statistics[ACTION] = groot.ranges_by_step(
                tables, is_relative, self._extras.least_spread
            )
        preprocessor, postprocessor = original(
            policy_cfg, **options | {"dataset_stats": statistics}
        )
        groot.normalise_whole_state(preprocessor, statistics[STATE])
        return preprocessor, postprocessor

    def _make_dataloaders(
        self,
        original: Callable[..., _Loaders],
        cfg: TrainPipelineConfig,
        dataset: LeRobotDataset,
        *others: object,
    ) -> _Loaders:
        """Gives the training loader EAIS's sampler and the dataset in memory, where asked."""
        loader, validation_loader = original(cfg, dataset, *others)
        changes: dict[str, object] = {}
        if cfg.sample_weighting is not None and cfg.sample_weighting.type == EAIS:
            tables = self._local_tables("EAIS")
            changes["sampler"] = eais_sampler(
                cfg, dataset, tables, loader.sampler, self._extras.eais_interaction
            )
            self._has_eais_sampler = True

        kept: tuple[str, ...] = (*_LOADER_OPTIONS, *_WORKER_OPTIONS)
        if self._extras.in_memory:
            obstacle = memory.obstacle(dataset) if self._tables else "it is not local"
            if obstacle:
                logging.warning("The dataset stays on disk, since %s.", obstacle)
            else:
                changes["dataset"] = memory.InMemory(dataset)
                changes["collate_fn"] = memory.already_collated
                kept = _LOADER_OPTIONS  # it needs no workers

        if changes:
            options = {name: getattr(loader, name) for name in kept}
            options.update(changes)
            loader = DataLoader(**options)
        return loader, validation_loader

    def _make_sample_weighter(
        self,
        original: Callable[..., SampleWeighter | None],
        config: SampleWeightingConfig,
        *others: object,
        **options: object,
    ) -> SampleWeighter | None:
        """EAIS weights the sampling, not the loss.

        Without this hook LeRobot refuses the type, so a run never drops EAIS unnoticed.
        """
        if config.type != EAIS:
            return original(config, *others, **options)
        if not self._has_eais_sampler:
            raise incompatible("the EAIS sampler was not installed")
        return None

    def _save_train_config(
        self,
        original: Callable[[TrainPipelineConfig, Path], None],
        cfg: TrainPipelineConfig,
        save_directory: Path,
    ) -> None:
        original(cfg, save_directory)
        checkpoint_paths.hide_paths_of_run(save_directory)
        if self._contract:
            self._contract.write(save_directory)

    def _save_policy_config(
        self,
        original: Callable[[PreTrainedConfig, Path], None],
        config: PreTrainedConfig,
        save_directory: Path,
    ) -> None:
        original(config, save_directory)
        checkpoint_paths.hide_paths_of_policy(save_directory)


@functools.cache
def install(script: ModuleType) -> Hooks:
    """Installs the hooks in `script`, the module of `lerobot-train`, once. Returns them."""
    hooks = Hooks()
    patch_training(script, hooks.replacements())
    return hooks


def install_if_training() -> None:
    """Installs the hooks if this process has imported `lerobot-train`."""
    for name in (SCRIPT, "__main__"):  # it is the second under `python -m`
        module = sys.modules.get(name)
        if module is not None and getattr(module.__spec__, "name", "") == SCRIPT:
            install(module)
