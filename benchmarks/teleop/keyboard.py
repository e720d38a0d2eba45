"""Whether the page's keys and mouse suffice for a task.

python -m benchmarks.teleop.keyboard [--episodes 5]

A script plays Bottle Relay's receiver with them, in Chromium. It sees true poses, as a spectator.
That shows what the controls can do, and not how soon a person learns them.
"""

import contextlib
import tempfile

import numpy as np
import typer

import mate_envs
from benchmarks.teleop.server import serving
from mate_data import EpisodeStore
from mate_envs.base.arrays import yaw_matrix
from mate_envs.drivers.experts.handling import stance
from mate_envs.motion.steering import facing_travel, pose_of
from mate_teleop.link import Identity, Link
from mate_teleop.protocol import Seen
from tests.helpers import chromium
from tests.teleop.pages import FEW_IMAGES, join, press

ME = "robot_1"
HAND = "robot_1/right_hand"
_KEYS = (("KeyW", "KeyS"), ("KeyA", "KeyD"), ("KeyQ", "KeyE"))
_M_PER_PIXEL = 0.0006
_STEP_M = 0.012


class Over(Exception):
    """The recording has ended."""


def _keys_towards(error, within_m):
    """The keys that reduce an error of x, y and yaw. None are needed once it is small."""
    too_far = np.abs(error) > (within_m, within_m, 0.1)
    if abs(error[2]) >= 0.6:
        too_far[:2] = False  # turn first
    keys = set()
    for (positive, negative), value, needed in zip(_KEYS, error, too_far, strict=True):
        if needed:
            keys.add(negative if value < 0 else positive)
    if keys and np.hypot(*error[:2]) < 0.35 and abs(error[2]) < 0.4:
        keys.add("Shift")
    return keys


class Player:
    def __init__(self, page, spectator, seat=ME, **options):
        self._seat = seat
        self._page = page
        self._spectator = spectator
        self._down = set()
        self._env = mate_envs.parallel_env("BottleRelay", **options)

    def look(self, ms=30):
        self._page.wait_for_timeout(ms)
        update = self._spectator.newest(wait_s=5)
        self._spectator.send(Seen(update.frame.number))
        self._spectator.newest(update, 0.1)
        frame, status, _ = self._spectator.newest()
        if status["phase"] == "review":
            raise Over
        if status["seed"] != self._env.episode_seed:
            self._env.begin(status["seed"])
        self._env.data.qpos = frame.pose[: self._env.model.nq]
        self._env.simulation.sense()
        self.reached = status["reached"]
        return self._env.simulation.world

    def hold(self, keys):
        for key in self._down - keys:
            self._page.keyboard.up(key)
        for key in keys - self._down:
            self._page.keyboard.down(key)
        self._down = keys

    def walk(self, goal, within_m=0.04):
        tolerance = (within_m + 0.02, within_m + 0.02, 0.15)
        while True:
            settled_error = pose_of(self.look(900), self._seat).error_to(goal)
            if (np.abs(settled_error) <= tolerance).all():
                return
            while True:
                error = facing_travel(pose_of(self.look(), self._seat).error_to(goal))
                keys = _keys_towards(error, within_m)
                self.hold(keys)
                if not keys:
                    break

    def nudge(self, shift):
        """Drag the hand by `shift`, in metres and the room's axes."""
        heading = pose_of(self.look(0), self._seat).yaw
        ahead, left, up = shift @ yaw_matrix(heading) / _M_PER_PIXEL
        mouse = self._page.mouse
        mouse.move(40, 80)
        mouse.down()
        mouse.move(40 - left, 80 - ahead)
        mouse.up()
        mouse.wheel(0, -8 * up)

    def bring(self, frame, point, within_m=0.008):
        while True:
            error = point - self.look().position(frame)[0]
            distance = np.linalg.norm(error)
            if distance <= within_m:
                return
            self.nudge(error * min(0.5, _STEP_M / distance))

    def reach_for_bottle(self, yaw):
        """Walk up to it along `yaw`, and stop with the open hand beside it. Returns its grip."""
        grip = self.look().position("bottle/grip")[0]
        self.walk(stance(grip, yaw))
        self.bring(f"{self._seat}/right_hand", grip + yaw_matrix(yaw) @ (-0.08, -0.06, 0), 0.015)
        return grip

    def play(self):
        world = self.look()
        midway = pose_of(world, "midway_table").moved(turn=np.pi)
        goal = pose_of(world, "goal_table")
        self.walk(midway.moved(-0.75), 0.1)
        world = self.look(200)
        while world.reach("robot_0", "bottle/grip")[0] < 0.3 or self.reached < 2:
            world = self.look(200)
        self.bring(HAND, self.reach_for_bottle(midway.yaw))
        self._page.keyboard.press("Space")
        self.bring(HAND, self.look(1000).position(HAND)[0] + (0, 0, 0.09), 0.02)
        self.walk(midway.moved(-0.9), 0.1)
        self.walk(goal.moved(-0.8), 0.1)
        spot = world.position("goal_spot")[0]
        self.walk(stance(spot, goal.yaw))
        self.bring("bottle", spot + (0, 0, 0.05), 0.02)
        while not self.look().supported("bottle")[0]:
            self.nudge(np.array([0, 0, -0.005]))
        self._page.keyboard.press("Space")
        self.bring(
            HAND, self.look(1000).position(HAND)[0] + yaw_matrix(goal.yaw) @ (-0.1, -0.07, 0), 0.02
        )
        while True:
            self.look(200)


def main(episodes: int = 5, seed: int = 10_000, time_limit: float = 120):
    options = ("--seed", str(seed), "--time-limit", str(time_limit))
    with tempfile.TemporaryDirectory() as store, serving("BottleRelay", store, *options) as server:
        spectator = Link(server.links["spectators"], Identity("keys", "none", automated=True))
        with chromium() as browser, contextlib.closing(spectator):
            page, _ = join(browser, server.links[ME], script=FEW_IMAGES)
            player = Player(page, spectator)
            for kept in range(1, episodes + 1):
                press(page, "a", "RECORDING")
                with contextlib.suppress(Over):
                    player.play()
                player.hold(set())
                press(page, "a", f"Kept {kept}")
        for episode in EpisodeStore(store):
            outcome = episode.failure or "success"
            milestones = episode.milestones[-1]
            print(f"{outcome} after {episode.duration_s:.0f} s, {milestones} milestones")


if __name__ == "__main__":
    typer.run(main)
