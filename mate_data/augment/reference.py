"""A recording as something to follow: where each robot went, what its hands held, and when it rested."""

from dataclasses import dataclass
from itertools import chain, product

import numpy as np
from scipy.ndimage import uniform_filter1d

from mate_data.episode.joint_episode import JointEpisode
from mate_data.episode.spans import Span, event_spans, mask_of, spans_of
from mate_data.playback.rebuild import simulation_of
from mate_envs.base.arrays import Array
from mate_envs.base.clock import TICK_HZ, TICK_S
from mate_envs.control import gait
from mate_envs.robot import action as layout
from mate_envs.robot import g1
from mate_envs.sim.world import World, WorldState

#: A contact that is broken for less than this goes on.
GAP_ROWS = 25
_STRIDE_ROWS = round(gait.PERIOD_S * TICK_HZ)
_MOVED_M, _RESTING_PER_S = 0.03, 0.15


@dataclass(frozen=True)
class Touch:
    """One hand on one prop, from its first contact to its last."""

    agent: str
    side: str
    prop: str
    rows: Span


def _sensed(episode: JointEpisode) -> World:
    """Every row of the episode, as one batch. Nothing is stepped."""
    simulation = simulation_of(episode)
    data = simulation.data
    _, data.mocap_pos, data.mocap_quat = episode.pose(0)
    states = []
    for qpos, qvel in zip(episode.qpos, episode.qvel, strict=True):
        data.qpos = qpos
        data.qvel = qvel
        simulation.sense()
        states.append(simulation.world.arrays)
    arrays = WorldState(*map(np.concatenate, zip(*states, strict=True)))
    return World(simulation.index, arrays._replace(milestone=episode.milestones.astype(np.int64)))


class Reference:
    """All arrays have the episode's T + 1 rows. The last action is given twice."""

    def __init__(self, episode: JointEpisode) -> None:
        self.episode, self.world, self.last_row = episode, _sensed(episode), len(episode)
        self.agents = self.world.index.agents
        self.actions, self.intended = (
            {
                agent: np.pad(rows[agent], ((0, 1), (0, 0)), "edge").astype(float)
                for agent in self.agents
            }
            for rows in (episode.actions, episode.intended_actions)
        )
        self.walking = {agent: self._walking(agent) for agent in self.agents}
        self.touches = self._touches()

    def path(self, frame: str) -> Array:
        """The frame's x, y and yaw, without the sway of the gait."""
        poses = np.column_stack(
            [self.world.position(frame)[:, :2], np.unwrap(self.world.yaw(frame))]
        )
        return uniform_filter1d(poses, _STRIDE_ROWS, axis=0, mode="nearest")

    def _walking(self, agent: str) -> Array:
        """Where the robot is told to walk, and does."""
        walking = gait.walking_ticks(self.actions[agent][:, : layout.ARMS.start])
        return mask_of(spans_of(walking, gap=_STRIDE_ROWS // 2), len(walking))

    def rests(self, agent: str, rows: int) -> list[Span]:
        """Where the robot neither walks nor moves anything else, for at least that long."""
        smooth = uniform_filter1d(
            self.intended[agent][:, layout.HEIGHT :], 9, axis=0, mode="nearest"
        )
        moving = np.abs(np.gradient(smooth, TICK_S, axis=0)).max(axis=1) > _RESTING_PER_S
        return spans_of(~moving & ~self.walking[agent], shortest=rows)

    def _touches(self) -> list[Touch]:
        """Those in which the hand holds the prop or moves it."""
        world, found = self.world, []
        contacts = world.index.contacts
        touching = world.arrays.touching[:, contacts.movable][:, :, contacts.hands].any(axis=-1)
        for (p, prop), (a, agent), (s, side) in product(
            *map(enumerate, (world.index.movable, self.agents, g1.SIDES))
        ):
            for span in spans_of(touching[:, p, a, s], gap=GAP_ROWS):
                rows = slice(*span)
                moved = np.ptp(world.position(prop)[rows], axis=0).max() > _MOVED_M
                if world.holds[rows, p, a, s].sum() > 3 or (moved and span.rows > GAP_ROWS):
                    found.append(
                        Touch(agent, side, prop, Span(span.begin, min(span.end, self.last_row)))
                    )
        return sorted(found, key=lambda touch: touch.rows)

    def touches_of(self, agent: str) -> list[Touch]:
        return [touch for touch in self.touches if touch.agent == agent]

    def event_rows(self, agent: str) -> list[int]:
        """Where a hand of the robot first touches, grasps, releases or leaves a prop."""
        holds = (
            spans
            for key, spans in event_spans(self.episode, GAP_ROWS).items()
            if key[:2] == ("hold", agent)
        )
        spans = [*chain.from_iterable(holds), *(touch.rows for touch in self.touches_of(agent))]
        return sorted({min(row, self.last_row) for span in spans for row in span})

    def handling(self, agent: str, prop: str | None = None) -> Array:
        """Where the robot has a hand on that prop, or on any."""
        spans = [
            Span(t.rows.begin, t.rows.end + 1)
            for t in self.touches_of(agent)
            if prop in (None, t.prop)
        ]
        return mask_of(spans, self.last_row + 1)
