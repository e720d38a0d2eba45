"""A source episode as a reference to track: each robot's path, its touches and its rests."""

import functools
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import Span, event_spans, mask_of, spans_of
from mate_data.playback.rebuild import simulation_of
from mate_data.recording.state_log import as_one_batch
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control import gait
from mate_envs.motion.planning.floor_map import FloorMap
from mate_envs.motion.planning.mapper import FloorMapper
from mate_envs.robot import g1
from mate_envs.scene.compiled import CompiledScene
from mate_envs.sim.world import World, WorldState

#: A contact that is broken for less than this counts as one contact.
GAP_TICKS = 25
_STRIDE_TICKS = round(gait.PERIOD_S * TICK_HZ)
#: A touch counts if the hand holds the prop for longer than this, or moves it further than this.
_HELD_TICKS = 3
_MOVED_M = 0.03
#: It also counts if it moves a sliding part, such as a button's cap, further than this.
_PRESSED_M = 0.003
#: A robot rests while its smoothed targets change more slowly than this.
_RESTING_PER_S = 0.15
_SMOOTHING_TICKS = 9


@dataclass(frozen=True)
class Touch:
    """One hand on one prop.

    Attributes:
        agent: The robot.
        side: `"left"` or `"right"`.
        prop: What the hand touches.
        span: From the first contact to the last.
    """

    agent: str
    side: str
    prop: str
    span: Span


class Trajectory(NamedTuple):
    """The states of an episode, as rules and drivers see them.

    Attributes:
        scene: Its scene.
        states: Its T + 1 states, as one batch.
    """

    scene: CompiledScene
    states: WorldState


def _stored_trajectory(episode: JointEpisode) -> Trajectory:
    """Find poses and contacts for each stored state. Nothing is stepped."""
    simulation = simulation_of(episode)
    data = simulation.data
    _, mocap_pos, mocap_quat = episode.pose(0)
    data.mocap_pos = mocap_pos
    data.mocap_quat = mocap_quat
    states = []
    for qpos, qvel in zip(episode.qpos, episode.qvel, strict=True):
        data.qpos = qpos
        data.qvel = qvel
        simulation.sense()
        states.append(simulation.world.arrays)
    batch = as_one_batch(states)._replace(milestone=episode.milestones.astype(np.int64))
    return Trajectory(simulation.scene, batch)


def _one_per_state(actions: dict[str, Array]) -> dict[str, Array]:
    return {
        agent: np.pad(values, ((0, 1), (0, 0)), "edge").astype(float)
        for agent, values in actions.items()
    }


class Reference:
    """What the followers need to know of a source. All arrays have one row for each of its states.

    Args:
        episode: The source, which must be a simulated episode.
        trajectory: Its states, if it has just been simulated. By default they are computed from
            the stored ones.

    Attributes:
        episode: The source.
        layout: The layout of its actions.
        world: Its T + 1 states, as one batch.
        last_tick: T.
        agents: Its robots.
        actions: By robot, the executed actions. The last one is given twice.
        intended: The same before any injected noise.
        walking: By robot, where it is commanded to walk, and does.
        touches: Each time that a hand holds, moves or presses a prop, in the order of time.
    """

    def __init__(self, episode: JointEpisode, trajectory: Trajectory | None = None) -> None:
        self.episode = episode
        self.layout = episode.layout
        self.layout.require_walker("A variant")
        scene, states = trajectory or _stored_trajectory(episode)
        self._model = scene.model
        self.world = World(scene.index, states, self.layout.fallen_height_m)
        self.last_tick = len(episode)
        self.agents = self.world.index.agents
        self.actions = _one_per_state(episode.actions)
        self.intended = _one_per_state(episode.intended_actions)
        self.walking = {agent: self._find_walking(agent) for agent in self.agents}
        self.touches = self._find_touches()

    @functools.cached_property
    def floor(self) -> FloorMap:
        """What stands on the floor in its first state."""
        return FloorMapper(self._model, self.world.index).read(self.world)

    def _find_walking(self, agent: str) -> Array:
        without_lean = self.layout.walking[: gait.COMMAND_SIZE]
        walking = gait.walking_ticks(self.actions[agent][:, without_lean])
        spans = spans_of(walking, gap=_STRIDE_TICKS // 2)
        return mask_of(spans, len(walking))

    def _find_touches(self) -> list[Touch]:
        world = self.world
        contacts = world.index.contacts
        of_props = world.arrays.touching[:, contacts.movable]
        touching = of_props[:, :, contacts.hands].any(axis=-1)  # by tick, prop, robot and hand
        props = enumerate(world.index.movable)
        hands = list(product(enumerate(self.agents), enumerate(g1.SIDES)))
        touches = []
        for prop_index, prop in props:
            for (robot, agent), (hand, side) in hands:
                holds = world.holds[:, prop_index, robot, hand]
                for span in spans_of(touching[:, prop_index, robot, hand], gap=GAP_TICKS):
                    if self._is_held_or_moved(prop, holds, span):
                        within = Span(span.begin, min(span.end, self.last_tick))
                        touches.append(Touch(agent, side, prop, within))
        return sorted(touches, key=lambda touch: touch.span)

    def _is_held_or_moved(self, prop: str, holds: Array, span: Span) -> bool:
        if holds[span.begin : span.end].sum() > _HELD_TICKS:
            return True
        for slide in self.world.index.slides[prop]:
            if np.ptp(self.world.joint(slide)[span.begin : span.end]) > _PRESSED_M:
                return True
        positions = self.world.position(prop)[span.begin : span.end]
        return span.length > GAP_TICKS and np.ptp(positions, axis=0).max() > _MOVED_M

    def path(self, frame: str) -> Array:
        """Get the path of a frame over the floor, without the sway of the gait.

        Args:
            frame: A robot, a prop, or another frame of the scene.

        Returns:
            Its x (m), y (m) and unwrapped yaw (rad) in the world frame, of shape (T + 1, 3).
        """
        positions = self.world.position(frame)[:, :2]
        yaws = np.unwrap(self.world.yaw(frame))
        poses = np.column_stack([positions, yaws])
        return uniform_filter1d(poses, _STRIDE_TICKS, axis=0, mode="nearest")

    def rests(self, agent: str, shortest: int) -> list[Span]:
        """Returns where `agent` neither walks nor moves a joint, for `shortest` ticks or more."""
        targets = self.intended[agent][:, self.layout.targets]
        smooth = uniform_filter1d(targets, _SMOOTHING_TICKS, axis=0, mode="nearest")
        speeds = np.abs(np.gradient(smooth, TICK_S, axis=0))
        moving = speeds.max(axis=1) > _RESTING_PER_S
        return spans_of(~moving & ~self.walking[agent], shortest=shortest)

    def touches_of(self, agent: str) -> list[Touch]:
        """Returns the touches of both hands of `agent`, in the order of time."""
        return [touch for touch in self.touches if touch.agent == agent]

    def container_of(self, touch: Touch) -> str:
        """Returns the movable container in which `touch` leaves its prop, or `""`."""
        for other in self.world.index.containers:
            if other != touch.prop and self.world.inside(touch.prop, other)[touch.span.end]:
                return other
        return ""

    def event_ticks(self, agent: str) -> list[int]:
        """Returns where a hand of `agent` first touches, grasps, releases or leaves a prop."""
        spans = [touch.span for touch in self.touches_of(agent)]
        for interaction, holds in event_spans(self.episode, GAP_TICKS).items():
            if interaction.kind == "hold" and interaction.first == agent:
                spans += holds
        return sorted({min(t, self.last_tick) for span in spans for t in span})

    def handling(self, agent: str, prop: str) -> Array:
        """Returns whether `agent` has a hand on `prop`, for each state."""
        spans = [
            Span(touch.span.begin, touch.span.end + 1)
            for touch in self.touches_of(agent)
            if touch.prop == prop
        ]
        return mask_of(spans, self.last_tick + 1)
