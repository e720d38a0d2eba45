"""A seeded run that resumes. Everything in it follows the count of steps, and nothing the clock."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mate_envs.base.errors import InputError, MateError
from mate_envs.base.options import plain, usable_cores
from mate_envs.scene.build import SUBSTEPS
from mate_policies.walking import folder, ppo
from mate_policies.walking.env import TrainingEnv
from mate_policies.walking.imitation import imitate
from mate_policies.walking.learner import Learner
from mate_policies.walking.settings import ZERO, Settings
from mate_policies.walking.teacher import read_teacher

#: A resumed run may change these. ``start`` is compared by what it holds.
_CHANGEABLE = ("threads", "teacher", "start")
_ITERATIONS_PER_SAVE = 10
#: While falls are rarer than this, the difficulty rises at a rate that would take this share of the run from 0 to 1.
_RARE_FALLS_PER_MINUTE, _RISE_SHARE = 1.8, 0.35

Figures = dict[str, float]


class Run:
    def __init__(self, settings: Settings, out: Path) -> None:
        self._settings, self._out = (
            replace(settings, threads=settings.threads or usable_cores()),
            out,
        )
        torch.set_num_threads(self._settings.threads)
        self._rng = np.random.default_rng([settings.seed, 2])
        self._learner, self._done = Learner(self._rng), 0
        #: The environment's arrays, once PPO has begun.
        self._world: Sequence[Any] = ()
        earlier = folder.earlier_run(out)
        start = None if settings.start == ZERO else folder.read_checkpoint(Path(settings.start))
        self._fixed = {
            name: value
            for name, value in plain(asdict(settings)).items()
            if name not in _CHANGEABLE
        }
        self._fixed["start"] = ZERO if start is None else start["sha256"]
        self._teacher = (
            read_teacher(settings.teacher) if settings.imitation_steps and not earlier else None
        )
        try:
            if earlier:
                self._resume(earlier)
            elif start:
                self._learner.restore(start)
        except MateError:
            raise
        except (KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
            raise InputError(
                f"The checkpoint of {out if earlier else settings.start} does not fit: {error}"
            ) from error
        out.mkdir(parents=True, exist_ok=True)

    def _resume(self, state: Mapping[str, Any]) -> None:
        run, advice = (
            state["run"],
            "Give the same settings to resume it, or choose another --out. --from builds on a run.",
        )
        for name, value in self._fixed.items():
            if (had := run["settings"].get(name, value)) != value:
                raise InputError(
                    f"{self._out} holds a run whose {name} is {had!r}, not {value!r}. {advice}"
                )
        self._learner.restore(state)
        self._done, self._world, self._rng.bit_generator.state = (
            run["done"],
            run["world"],
            json.loads(run["rng"]),
        )

    @property
    def is_done(self) -> bool:
        return self._done >= self._settings.steps

    def _save(self) -> None:
        agent = self._learner.agent
        if not all(parameter.isfinite().all() for parameter in agent.parameters()):
            raise MateError(
                f"Training has diverged. {self._out} keeps its last sound state: go on --from it, with a lower --kl."
            )
        run = {
            "settings": self._fixed,
            "done": self._done,
            "rng": json.dumps(self._rng.bit_generator.state),
        }
        run["world"] = [torch.as_tensor(values).clone() for values in self._world]
        folder.write(self._out, self._learner.state() | {"run": run}, agent.walker_file())

    def _environment(self, substeps: int) -> TrainingEnv:
        """It goes on from where the last one was."""
        rng_state, env = (
            self._rng.bit_generator.state,
            TrainingEnv(self._settings, substeps, self._learner.level, self._rng),
        )
        if self._world:
            for values, saved in zip(env.arrays, self._world, strict=True):
                values[:] = saved.numpy() if isinstance(saved, torch.Tensor) else saved
            self._rng.bit_generator.state = rng_state
            env.measure()
        self._world = env.arrays
        return env

    def _iterate(self, env: TrainingEnv) -> Figures:
        settings, learner = self._settings, self._learner
        target_kl = (
            settings.at(settings.kl, self._done) if self._done >= settings.critic_first else None
        )
        figures = ppo.iterate(
            learner, env, settings.at(settings.exploration, self._done), target_kl, self._rng
        )
        if target_kl and figures["falls_per_minute"] < _RARE_FALLS_PER_MINUTE:
            env.level = learner.level = min(
                1.0, learner.level + settings.iteration_steps / (_RISE_SHARE * settings.steps)
            )
        self._done, learner.steps = (
            self._done + settings.iteration_steps,
            learner.steps + settings.iteration_steps,
        )
        return figures

    def train(self) -> Iterator[tuple[str, Figures]]:
        """Yields the stage and its figures: after each round of imitation, and each time that PPO is saved."""
        settings, recent = self._settings, list[Figures]()
        if self._teacher:
            yield from (
                ("imitation", each)
                for each in imitate(self._learner, self._teacher, settings, self._rng)
            )
        self._save()
        for substeps, until in (
            (SUBSTEPS // 2, settings.coarse * settings.steps),
            (SUBSTEPS, settings.steps),
        ):
            env = self._environment(substeps) if self._done < until else None
            while env and self._done < until:
                recent.append(self._iterate(env))
                if len(recent) == _ITERATIONS_PER_SAVE or self.is_done:
                    self._save()
                    means = {
                        name: float(np.mean([each[name] for each in recent])) for name in recent[0]
                    }
                    yield "ppo", {"done": self._done, **means, "level": env.level}
                    recent.clear()
