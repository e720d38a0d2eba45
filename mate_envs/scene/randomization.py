"""Domain randomisation: the parameters that a seed samples, as plain JSON for the provenance."""

from collections.abc import Collection, Sequence
from typing import TypedDict

import numpy as np

from mate_envs.robot import g1
from mate_envs.robot.noise import SensorNoise
from mate_envs.scene.models.mesh import Mesh
from mate_envs.scene.objects.items import SIZE_FACTORS, ItemParameters, RandomItem, sample_items
from mate_envs.scene.obstacles import ObstacleParameters
from mate_envs.scene.props import Prop

MAX_LEVEL = 2
MAX_ACTION_LAG_TICKS = 2
MAX_MOTOR_LAG_SUBSTEPS = 2
FLOOR_PATTERNS = ("checker", "tiles", "speckled", "plain")
#: The largest half-widths of the uniform sensor noise: rad/s, unit vector, rad, rad/s.
SENSOR_NOISE = {"gyro": 0.06, "gravity": 0.015, "joint_pos": 0.004, "joint_vel": 0.3}

_RANDOM_STREAM = 2  # starts and experts sample from other streams of the same seed
_OBJECT_STREAM = 7
_DECIMALS = 4
#: A prop whose colour is named gets these shares of a tint: of its hue, and of its two factors.
_SLIGHT_HUE = 0.02
_SLIGHT_FACTOR = 0.25


class Tint(TypedDict):
    """The change of a prop's colours: a shift of the hue (1 is a full turn), and two factors."""

    hue: float
    saturation: float
    value: float


class Floor(TypedDict):
    """The floor's texture: one of `FLOOR_PATTERNS`, two RGB colours, and how often it repeats."""

    pattern: str
    colours: list[list[float]]
    repeat: float


class Light(TypedDict):
    """The lighting: the x and y of the light's direction (z is -1), its RGB, and ambient light."""

    slant: list[float]
    diffuse: list[float]
    ambient: float


class PropDynamics(TypedDict):
    """Factors on a prop's mass and sliding friction."""

    mass: float
    friction: float


class RobotDynamics(TypedDict):
    """A factor on a robot's masses, two friction coefficients, and factors on its gains."""

    mass: float
    hand_friction: float
    foot_friction: float
    kp: list[float]
    kd: list[float]


class Latency(TypedDict):
    """By how many ticks actions are late, and by how many physics steps motor commands are."""

    action_ticks: int
    motor_substeps: int


class Randomization(TypedDict, total=False):
    """The randomisation parameters of one episode.

    Attributes:
        objects: At every level: what each `RandomItem` is.
        obstacles: With the option `obstacles`: what each is, and where.
        tint: From level 1, by prop.
        floor: From level 1.
        light: From level 1.
        size: From level 1: the factor for each prop that has a method `scaled`.
        props: From level 2, by prop.
        robots: From level 2, by robot.
        sensor_noise: From level 2.
        latency: From level 2.
    """

    objects: dict[str, ItemParameters]
    obstacles: dict[str, ObstacleParameters]
    tint: dict[str, Tint]
    floor: Floor
    light: Light
    size: dict[str, float]
    props: dict[str, PropDynamics]
    robots: dict[str, RobotDynamics]
    sensor_noise: SensorNoise
    latency: Latency


def _uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.round(rng.uniform(low, high), _DECIMALS))


def _uniforms(rng: np.random.Generator, low: float, high: float, count: int) -> list[float]:
    return np.round(rng.uniform(low, high, count), _DECIMALS).tolist()


def _near_grey(rng: np.random.Generator, grey: float, spread: float) -> list[float]:
    """An RGB colour whose channels are within `spread` of `grey`."""
    return np.round(np.add(grey, _uniforms(rng, -spread, spread, 3)), _DECIMALS).tolist()


def _sample_tint(rng: np.random.Generator) -> Tint:
    return Tint(
        hue=_uniform(rng, -0.5, 0.5),
        saturation=_uniform(rng, 0.6, 1.4),
        value=_uniform(rng, 0.75, 1.15),
    )


def _slight(tint: Tint) -> Tint:
    """So little of a tint that a colour keeps its name."""
    return Tint(
        hue=round(_SLIGHT_HUE * tint["hue"], _DECIMALS),
        saturation=round(tint["saturation"] ** _SLIGHT_FACTOR, _DECIMALS),
        value=round(tint["value"] ** _SLIGHT_FACTOR, _DECIMALS),
    )


def _sample_floor(rng: np.random.Generator) -> Floor:
    pattern = str(rng.choice(FLOOR_PATTERNS))
    grey = _uniform(rng, 0.3, 0.7)
    colours = [_near_grey(rng, grey, 0.08) for _ in range(2)]
    return Floor(pattern=pattern, colours=colours, repeat=_uniform(rng, 1, 6))


def _sample_light(rng: np.random.Generator) -> Light:
    slant = _uniforms(rng, -0.8, 0.8, 2)
    grey = _uniform(rng, 0.25, 0.55)
    return Light(slant=slant, diffuse=_near_grey(rng, grey, 0.04), ambient=_uniform(rng, 0.3, 0.6))


def _sample_prop(rng: np.random.Generator) -> PropDynamics:
    return PropDynamics(mass=_uniform(rng, 0.8, 1.2), friction=_uniform(rng, 0.75, 1.25))


def _sample_robot(rng: np.random.Generator) -> RobotDynamics:
    motors = len(g1.JOINT_NAMES)
    return RobotDynamics(
        mass=_uniform(rng, 0.93, 1.07),
        hand_friction=_uniform(rng, 0.75, 1.0),
        foot_friction=_uniform(rng, 0.5, 1.0),
        kp=_uniforms(rng, 0.9, 1.1, motors),
        kd=_uniforms(rng, 0.85, 1.15, motors),
    )


def _sample_sensor_noise(rng: np.random.Generator) -> SensorNoise:
    return SensorNoise(
        seed=int(rng.integers(2**32)),
        gyro=_uniform(rng, 0, SENSOR_NOISE["gyro"]),
        gravity=_uniform(rng, 0, SENSOR_NOISE["gravity"]),
        joint_pos=_uniform(rng, 0, SENSOR_NOISE["joint_pos"]),
        joint_vel=_uniform(rng, 0, SENSOR_NOISE["joint_vel"]),
    )


def _sample_latency(rng: np.random.Generator) -> Latency:
    return Latency(
        action_ticks=int(rng.integers(1 + MAX_ACTION_LAG_TICKS)),
        motor_substeps=int(rng.integers(1 + MAX_MOTOR_LAG_SUBSTEPS)),
    )


def _sample_objects(seed: int, props: Sequence[Prop]) -> dict[str, ItemParameters]:
    """They have a stream of their own, so that a seed gives the same objects at every level."""
    rng = np.random.default_rng([seed, _OBJECT_STREAM])
    return sample_items([prop for prop in props if isinstance(prop, RandomItem)], rng)


def with_counted_noise(randomization: Randomization) -> Randomization:
    """Returns the `randomization`, with sensor noise of the kind that a GPU can compute."""
    changed = randomization.copy()
    if "sensor_noise" in changed:
        changed["sensor_noise"] = {**changed["sensor_noise"], "counted": True}
    return changed


def _gets_random_size(prop: Prop) -> bool:
    is_furniture = isinstance(prop, Mesh) and prop.fixed  # other props start at its height
    return hasattr(prop, "scaled") and not is_furniture


def as_sampled(prop: Prop, randomization: Randomization) -> Prop:
    """Returns `prop` with the kind and the size that an episode's `randomization` gives it."""
    if isinstance(prop, RandomItem):
        prop = prop.item(randomization.get("objects", {}).get(prop.name))
    scale = randomization.get("size", {}).get(prop.name)
    return prop.scaled(scale) if scale and hasattr(prop, "scaled") else prop


def sample_randomization(
    level: int,
    seed: int,
    agents: Sequence[str],
    props: Sequence[Prop],
    keep_colour: Collection[str] = (),
) -> Randomization:
    """Sample the randomisation parameters of an episode.

    Args:
        level: 0 for the task's random objects alone, 1 also for appearance and sizes, 2 also for
            dynamics, noise and latency. A higher level keeps what the lower ones sample.
        seed: The episode's seed.
        agents: The robots' names.
        props: The task's props.
        keep_colour: The props whose colours an instruction may name. They get only a slight tint.

    Returns:
        The parameters, rounded to four decimals.
    """
    # The order of the samples is part of what a seed means.
    rng = np.random.default_rng([seed, _RANDOM_STREAM])
    sampled = Randomization()
    if objects := _sample_objects(seed, props):
        sampled["objects"] = objects
    if level >= 1:
        sampled["tint"] = {prop.name: _sample_tint(rng) for prop in props}
        sampled["tint"] |= {name: _slight(sampled["tint"][name]) for name in keep_colour}
        sampled["floor"] = _sample_floor(rng)
        sampled["light"] = _sample_light(rng)
        scalable = [prop for prop in props if _gets_random_size(prop)]
        sampled["size"] = {prop.name: _uniform(rng, *SIZE_FACTORS) for prop in scalable}
    if level >= 2:
        sampled["props"] = {prop.name: _sample_prop(rng) for prop in props}
        sampled["robots"] = {agent: _sample_robot(rng) for agent in agents}
        sampled["sensor_noise"] = _sample_sensor_noise(rng)
        sampled["latency"] = _sample_latency(rng)
    return sampled
