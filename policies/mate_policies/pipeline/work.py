"""The stages that lead from episodes to one policy."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors.torch import load_file, save_file

from mate_data.exports.to_lerobot import export_lerobot
from mate_data.exports.view import View
from mate_data.jobs.executor import Executor
from mate_data.store.episode_store import EpisodeStore
from mate_data.store.selection import Selection
from mate_policies.pipeline.plan import MODEL, Plan
from mate_policies.pipeline.stages import Stages
from mate_policies.training import run as lerobot_run
from mate_policies.training.recipe import Settings, extras_of

#: The stage that all policies of a run share.
EPISODES = "episodes"
WEIGHTS = "model.safetensors"
SUCCESSES = Selection(outcome="success")


class Work:
    """The work of each stage. A stage reads what it needs from the folders of earlier ones.

    Args:
        plan: What to make.
        stages: The run's folder and log.
        executor: The processes that simulate and render.
    """

    _OBS_MODE = "state"

    def __init__(self, plan: Plan, stages: Stages, executor: Executor) -> None:
        self._plan = plan
        self._stages = stages
        self._out = stages.folder / plan.folder
        self._executor = executor
        self._store = EpisodeStore(stages.folder / EPISODES)
        self._last_model = self._out / "controller/checkpoints/last" / MODEL

    def by_stage(self) -> dict[str, Callable[[Path], None]]:
        """Returns, by stage, the function that fills its folder."""
        return {"dataset": self._export, "controller": self._train_controller, MODEL: self._finish}

    def _export(self, folder: Path) -> None:
        # The export may be there already, if the run stopped just after it.
        export_lerobot(
            self._store,
            folder,
            View(self._plan.agent, self._OBS_MODE),
            SUCCESSES,
            self._plan.demonstrations.control_hz,
            overwrite=True,
            report=self._stages.report,
            executor=self._executor,
        )

    def _controller_settings(self) -> Settings:
        return self._plan.controller

    def _train_controller(self, folder: Path) -> None:
        if not (folder / "checkpoints/last").exists():  # it was stopped before or while it saved
            shutil.rmtree(folder, ignore_errors=True)
        settings = lerobot_run.complete(self._controller_settings(), self._out / "dataset")
        lerobot_run.train(settings, folder, self._stages.log)

    def _finish(self, folder: Path) -> None:
        with finished_model(folder, self._plan) as unfinished:
            shutil.copytree(self._last_model, unfinished, dirs_exist_ok=True)


@contextmanager
def finished_model(folder: Path, plan: Plan) -> Iterator[Path]:
    """Yields an empty folder for the model of the `plan`, which then replaces `folder`."""
    unfinished = folder.with_name(f".{folder.name}.unfinished")
    for old in (unfinished, folder):
        shutil.rmtree(old, ignore_errors=True)
    unfinished.mkdir(parents=True)
    yield unfinished
    if extras_of(plan.controller).float16:
        weights = load_file(unfinished / WEIGHTS)
        for name, values in weights.items():
            if values.is_floating_point():
                weights[name] = values.half()
        save_file(weights, unfinished / WEIGHTS)
    unfinished.rename(folder)
