"""A seeded run that can be resumed. Everything in it follows the count of steps, not the clock."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, MateError
from mate_envs.base.json_types import JsonObject
from mate_envs.base.options import plain, usable_cores
from mate_envs.scene.build import SUBSTEPS
from mate_policies.walking import ppo
from mate_policies.walking.bending import BendingEnv
from mate_policies.walking.checkpoints import (
    Checkpoint,
    RunState,
    earlier_run,
    read_checkpoint,
    write_run,
)
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.imitation import imitate
from mate_policies.walking.learner import Learner
from mate_policies.walking.settings import ZERO, Settings
from mate_policies.walking.teacher import read_teacher

_ITERATIONS_PER_SAVE = 10
# The difficulty rises while falls are rarer than this.
_RARE_FALLS_PER_MINUTE = 1.8
# At its rate, a rise from 0 to 1 takes this share of the run.
_RISE_SHARE = 0.35

#: Numbers for the log, by name. `done` counts the steps of the stage.
Figures = dict[str, float]


class Run:
    """One run of `mate train walker`.

    Args:
        settings: What to train.
        out: The run's folder. If it holds a run with the same settings, that run is resumed.
    """

    def __init__(self, settings: Settings, out: Path) -> None:
        self._settings = replace(settings, threads=settings.threads or usable_cores())
        self._out = out
        torch.set_num_threads(self._settings.threads)
        self._rng = np.random.default_rng([settings.seed, 2])
        self._learner = Learner(self._rng, settings.whole_body)
        self._done = 0
        self._env_arrays: Sequence[Array] = ()  # empty until PPO has begun

        earlier = earlier_run(out)
        start = None if settings.start == ZERO else read_checkpoint(Path(settings.start))
        if start and "upright" in start and not settings.whole_body:
            raise InputError(
                f"{settings.start} is a whole-body walker. Add --whole-body=true to fine-tune its "
                "squat and lean, or fine-tune its walk --from the run that it was made from."
            )
        self._fixed_settings = _fixed_settings(settings, start)
        self._teacher = None
        if settings.imitation_steps and not earlier:
            self._teacher = read_teacher(settings.teacher)
        try:
            if earlier:
                self._resume(earlier)
            elif start:
                self._learner.restore(start)
        except MateError:
            raise
        except (KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
            source = out if earlier else settings.start
            raise InputError(f"The checkpoint of {source} does not fit: {error}") from error
        out.mkdir(parents=True, exist_ok=True)

    @property
    def is_done(self) -> bool:
        """Whether the run has taken all its steps."""
        return self._done >= self._settings.steps

    def train(self) -> Iterator[tuple[str, Figures]]:
        """Train until the run is done.

        Yields:
            The stage and its figures: `"imitation"` after each round of it, and `"ppo"` each time
            that the run is saved.
        """
        if self._teacher:
            for figures in imitate(self._learner, self._teacher, self._settings, self._rng):
                yield "imitation", figures
        self._save()

        recent: list[Figures] = []
        for figures in self._ppo_iterations():
            recent.append(figures)
            if len(recent) == _ITERATIONS_PER_SAVE or self.is_done:
                self._save()
                yield "ppo", self._summary(recent)
                recent.clear()

    def _ppo_iterations(self) -> Iterator[Figures]:
        steps = self._settings.steps
        coarse_steps = self._settings.coarse * steps
        for substeps, until in ((SUBSTEPS // 2, coarse_steps), (SUBSTEPS, steps)):
            if self._done >= until:
                continue
            env = self._environment(substeps)
            while self._done < until:
                yield self._iterate(env)

    def _environment(self, substeps: int) -> TrainingEnv:
        """An environment that continues where the last one stopped."""
        rng_state = self._rng.bit_generator.state
        arguments = (self._settings, substeps, self._learner.difficulty, self._rng)
        upright = self._learner.upright
        env = BendingEnv(*arguments, upright) if upright else TrainingEnv(*arguments)
        if self._env_arrays:
            for values, saved in zip(env.arrays, self._env_arrays, strict=True):
                values[:] = saved
            self._rng.bit_generator.state = rng_state
            env.measure()
        self._env_arrays = env.arrays
        return env

    def _iterate(self, env: TrainingEnv) -> Figures:
        settings = self._settings
        learner = self._learner
        exploration = settings.at(settings.exploration, self._done)
        actor_learns = self._done >= settings.critic_first
        target_kl = settings.at(settings.kl, self._done) if actor_learns else None
        figures = ppo.iterate(learner, env, exploration, target_kl, self._rng)
        if actor_learns and figures["falls_per_minute"] < _RARE_FALLS_PER_MINUTE:
            rise = settings.iteration_steps / (_RISE_SHARE * settings.steps)
            learner.difficulty = min(1.0, learner.difficulty + rise)
            env.difficulty = learner.difficulty
        self._done += settings.iteration_steps
        learner.steps += settings.iteration_steps
        return figures

    def _summary(self, iterations: Sequence[Figures]) -> Figures:
        summary: Figures = {"done": self._done}
        for name in iterations[0]:
            summary[name] = float(np.mean([figures[name] for figures in iterations]))
        summary["level"] = self._learner.difficulty
        return summary

    def _save(self) -> None:
        agent = self._learner.agent
        if not all(parameter.isfinite().all() for parameter in agent.parameters()):
            raise MateError(
                f"Training has diverged. {self._out} keeps its last sound state: "
                "go on --from it, with a lower --kl."
            )
        checkpoint = self._learner.checkpoint()
        checkpoint["run"] = RunState(
            settings=self._fixed_settings,
            done=self._done,
            rng=json.dumps(self._rng.bit_generator.state),
            world=[torch.as_tensor(values).clone() for values in self._env_arrays],
        )
        write_run(self._out, checkpoint, self._learner.walker_file())

    def _resume(self, checkpoint: Checkpoint) -> None:
        run = checkpoint["run"]
        for name, value in self._fixed_settings.items():
            stored = run["settings"].get(name, getattr(Settings, name))
            if stored != value:
                raise InputError(
                    f"{self._out} holds a run whose {name} is {stored!r}, not {value!r}. "
                    "Give the same settings to resume it, or choose another --out. "
                    "--from builds on a run."
                )
        self._learner.restore(checkpoint)
        self._done = run["done"]
        self._env_arrays = [values.numpy() for values in run["world"]]
        self._rng.bit_generator.state = json.loads(run["rng"])


def _fixed_settings(settings: Settings, start: Checkpoint | None) -> JsonObject:
    """The settings that a resumed run may not change. Its start is compared by content."""
    fixed: JsonObject = plain(asdict(settings))
    for name in ("threads", "teacher", "start"):
        del fixed[name]
    fixed["start"] = ZERO if start is None else start["sha256"]
    return fixed
