"""What a policy was trained on, and so what it must be run with. A checkpoint keeps it in ``mate.json``."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from mate_data.exports.private_paths import revealed
from mate_envs import ACTION_NAMES, AGENT_POS_NAMES
from mate_envs.base.clock import CONTROL_RATES_HZ
from mate_envs.base.errors import InputError, unknown
from mate_envs.base.options import whole_number
from mate_envs.control.walkers.finding import is_hash, name_of
from mate_envs.drivers.interface import DriverContext
from mate_envs.envs.view import ALL, GymView
from mate_envs.observations.config import ObservationConfig
from mate_envs.observations.privileged import PrivilegedState
from mate_envs.rendering.kinds import OPENGL, OPENGL_FINE, RAY_CASTING, rendering
from mate_envs.rendering.opengl import INSTALL_HINT
from mate_envs.tasks.registry import Entry
from mate_policies.json_file import read_json
from mate_policies.tables import ACTION, DEPTH, ENVIRONMENT, IMAGES, STATE, Tables

FILE, FORMAT = "mate.json", 1
#: The differences that a user may accept. With any other, the policy's numbers would mean something else.
_ROLE = ("task", "agent", "walker")
ALLOWABLE = (*_ROLE, "rendering")


class Mismatch(InputError):
    """A policy was about to run with something that it was not trained for."""


@runtime_checkable
class RealRobot(Protocol):
    """The environment of a physical robot, which lies in a package beside this one."""

    entry: Entry
    agent: str
    observation_config: ObservationConfig
    control_hz: int
    walker_sha256: str


def check_allowed(allow: Collection[str]) -> None:
    for name in sorted(set(allow) - set(ALLOWABLE)):
        raise unknown("difference to allow", name, ALLOWABLE)


def check_rendering(trained: Collection[str], fine_images: bool, allow: Collection[str]) -> None:
    """Refuse to show a policy another kind of image than ``trained``. If that is empty, it takes any of OpenGL's."""
    here = rendering(fine_images)
    if here in (trained or (OPENGL, OPENGL_FINE)) or "rendering" in allow:
        return
    if here == RAY_CASTING:
        advice = f"This machine has no OpenGL. {INSTALL_HINT} "
    elif {OPENGL, OPENGL_FINE} & set(trained):
        advice = f"For its own, give the option fine_images={not fine_images}. "
    else:
        advice = ""
    raise Mismatch(
        f"The policy needs images of the kind {' or '.join(trained) or OPENGL}, but would get {here}. {advice}"
        "To run it all the same, give --allow rendering, or in Python put :allow=rendering behind its name."
    )


def _difference(trained: list[str], here: Collection[str]) -> str:
    for place, (one, other) in enumerate(zip(trained, here, strict=False)):
        if one != other:
            return f"{one} at index {place}, where this has {other}"
    return (
        f"{len(trained)} named entries, where this has {len(here)}"
        if len(trained) != len(here)
        else ""
    )


def _dataset_of(checkpoint: Path) -> Tables:
    config = read_json(checkpoint / "train_config.json")
    root = revealed(config["dataset"]["root"])
    # A relative path means the same folder only where the run began, and there the run's own path leads to it too.
    if root and not Path(root).is_absolute():
        run = Path(revealed(config["output_dir"])).resolve()
        if not checkpoint.resolve().is_relative_to(run):
            raise InputError(f"{root} may be another dataset here.")
    return Tables(root or config["dataset"]["repo_id"])


@dataclass(frozen=True)
class Contract:
    """An empty ``tasks``, ``agents`` or ``walkers`` is not known, and fits any."""

    action_names: list[str]
    state_names: list[str]
    control_hz: float
    cameras: list[str] = field(default_factory=list)
    #: Height and width.
    image_size: list[int] = field(default_factory=list)
    depth: bool = False
    environment_state_names: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    #: The SHA-256 of each walker's weights.
    walkers: list[str] = field(default_factory=list)
    #: The kinds of image, from ``mate_envs.rendering.kinds``.
    renderings: list[str] = field(default_factory=list)
    #: How those images showed the other robots.
    partner_looks: list[str] = field(default_factory=list)

    @classmethod
    def of_dataset(cls, tables: Tables) -> "Contract":
        images = {
            key.removeprefix(IMAGES): each
            for key, each in tables.features.items()
            if key.startswith(IMAGES)
        }
        cameras = [name for name in images if not name.startswith(DEPTH)]
        return cls(
            tables.names(ACTION),
            tables.names(STATE),
            int(tables.fps) if tables.fps.is_integer() else tables.fps,
            cameras,
            list(images[cameras[0]]["shape"][:2]) if cameras else [],
            len(cameras) < len(images),
            tables.names(ENVIRONMENT),
            *(
                tables.distinct(f"provenance.{key}")
                for key in (*_ROLE, "rendering", "partner_look")
            ),
        )

    @classmethod
    def of_checkpoint(cls, folder: Path) -> "Contract":
        """A checkpoint that was trained without our plug-in has no ``mate.json``. Then its dataset is asked."""
        if (folder / FILE).is_file():
            return cls.parse(read_json(folder / FILE), str(folder / FILE))
        try:
            return cls.of_dataset(_dataset_of(folder))
        except (OSError, LookupError, TypeError, InputError) as error:
            raise InputError(
                f"{folder} has no {FILE}, and its dataset is not here to say what it was trained on. "
                "Put the dataset back, or write that file as docs/training.md shows."
            ) from error

    @classmethod
    def of_hub_model(cls, name: str, folder: Path) -> "Contract":
        """``folder`` is its download. No dataset on this machine can say what somebody's model was trained on."""
        if not (folder / FILE).is_file():
            raise InputError(
                f"The model {name} has no {FILE}, so its rate and its observations are not known. Upload the one from "
                "its checkpoint, or download the model and write that file as docs/training.md shows."
            )
        return cls.parse(read_json(folder / FILE), f"the {FILE} of {name}")

    @classmethod
    def parse(cls, content: dict[str, Any], source: str) -> "Contract":
        version, known = (
            content.get("format", FORMAT),
            {each.name: each.type for each in fields(cls)},
        )
        if whole_number(f"In {source}, format", version, 1, 10**9) != FORMAT:
            raise InputError(
                f"{source} has format {version!r}, and this MATE reads {FORMAT}. Upgrade it."
            )
        values = {
            "action_names": list(ACTION_NAMES),
            "state_names": list(AGENT_POS_NAMES),
            "control_hz": None,
        }
        values |= {name: value for name, value in content.items() if name != "format"}
        for name, value in values.items():
            if name not in known:
                raise unknown(f"key in {source}:", name, known)
            kind: Any = known[name]
            is_list = isinstance(value, list) and all(
                type(each) in getattr(kind, "__args__", ()) for each in value
            )
            if not (
                (is_list and kind not in (bool, float))
                or type(value) in (kind, int if kind is float else kind)
            ):
                wanted = kind.__name__ if kind in (bool, float) else kind
                raise InputError(f"In {source}, {name} must be a {wanted}, not {value!r:.60}.")
        return cls(**values)  # type: ignore[arg-type]

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(
            json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n", encoding="utf-8"
        )

    @property
    def task(self) -> str | None:
        return self.tasks[0] if len(self.tasks) == 1 else None

    @property
    def agent(self) -> str | None:
        return self.agents[0] if len(self.agents) == 1 else None

    @property
    def obs_mode(self) -> str:
        return "pixels" if self.cameras else "state" if self.environment_state_names else "proprio"

    @property
    def sensing(self) -> dict[str, Any]:
        """The options that say what the policy observes, and how often."""
        options: dict[str, Any] = {"obs_mode": self.obs_mode, "control_hz": self.control_hz}
        if self.cameras:
            options |= {"cameras": self.cameras, "image_size": self.image_size, "depth": self.depth}
        return options

    @property
    def image_options(self) -> dict[str, Any]:
        """The options that make a simulator's images like those of the training data, if the defaults do not."""
        options: dict[str, Any] = {}
        if OPENGL_FINE in self.renderings and OPENGL not in self.renderings:
            options["fine_images"] = True
        if self.partner_looks and "robot" not in self.partner_looks:
            options["partner_look"] = self.partner_looks[-1]
        return options

    @property
    def env_options(self) -> dict[str, Any]:
        """The options of the Gymnasium environment in which the policy drives the agent."""
        return self.sensing | self.image_options | ({"agent": self.agent} if self.agent else {})

    def check_layout(self) -> None:
        """Whether it can drive one G1 at all."""
        if ALL in self.agents:
            raise Mismatch(
                "The policy was trained on all robots at once. Export and train one robot's view."
            )
        for what, trained, ours in (
            ("action", self.action_names, ACTION_NAMES),
            ("state", self.state_names, AGENT_POS_NAMES),
        ):
            if difference := _difference(trained, ours):
                raise Mismatch(f"The policy has another {what} layout: {difference}.")
        if self.cameras and len(self.image_size) != 2:
            raise Mismatch("The policy has cameras, but no image_size of a height and a width.")
        if self.control_hz not in CONTROL_RATES_HZ:
            raise Mismatch(
                f"The policy was trained at {self.control_hz} Hz, but control_hz is 50, 25, 10 or 5."
            )

    def check_options(self, options: dict[str, Any]) -> None:
        """Whether these options of the environment are the policy's."""
        for name, trained in self.sensing.items():
            if options.get(name, trained) != trained:
                raise Mismatch(
                    f"The policy was trained with {name}={trained}, but this has {options[name]}."
                )

    def check_role(self, task: str, agent: str, walker: str, allow: Collection[str]) -> None:
        check_allowed(allow)
        known = (self.tasks, self.agents, self.walkers)
        for name, trained, here in zip(_ROLE, known, (task, agent, walker), strict=True):
            if trained and here not in trained and name not in allow:
                length = 12 if name == "walker" else None
                choosable = is_hash(here) and is_hash(
                    trained[0]
                )  # Unitree's own walking has no hash
                own = (
                    f" For its own, give the option walker={name_of(trained[0])}."
                    if choosable
                    else ""
                )
                raise Mismatch(
                    f"The policy was trained with the {name} {' or '.join(each[:length] for each in trained)}, but "
                    f"this is {here[:length]}. To run it all the same, give the command --allow {name}, or in "
                    f"Python put :allow={name} behind its path.{own}"
                )

    def check_seat(self, env: DriverContext, agent: str, allow: Collection[str]) -> None:
        """Whether it can drive that robot as a driver, which gets the observations and the rate that it asks for."""
        self.check_layout()
        self.check_role(env.entry.id, agent, env.walker_sha256, allow)
        trained = self.environment_state_names
        if trained and (
            difference := _difference(trained, PrivilegedState(env.simulation.index).names[agent])
        ):
            raise Mismatch(f"The policy has another environment_state: {difference}.")

    def check_env(self, env: Any, allow: Collection[str]) -> None:
        """Whether it can be the agent of a Gymnasium environment."""
        if isinstance(view := env.unwrapped, RealRobot):
            self.check_layout()
            senses, control_hz = view.observation_config, view.control_hz
            self.check_role(view.entry.id, view.agent, view.walker_sha256, allow)
        elif isinstance(view, GymView) and view.agent != ALL:
            senses, control_hz = view.team.observation_config[view.agent], view.team.control_hz
            self.check_seat(view.team, view.agent, allow)
            if self.cameras:
                check_rendering(self.renderings, view.team.fine_images, allow)
        else:
            raise InputError("A policy drives one robot, in an environment from gymnasium.make.")
        seen = {
            "cameras": list(senses.cameras),
            "image_size": list(senses.image_shape),
            "depth": senses.depth,
        }
        self.check_options({"obs_mode": senses.obs_mode, "control_hz": control_hz, **seen})
