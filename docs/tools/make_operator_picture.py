"""Takes the picture of the operator's page. It needs Playwright and Chromium.

python -m docs.tools.make_operator_picture
"""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.teleop.keyboard import Player
from benchmarks.teleop.server import serving
from mate_envs.motion.steering import pose_of
from mate_teleop.link import Identity, Link
from tests.helpers import chromium
from tests.teleop.pages import FEW_IMAGES, join, next_images, press, shows

PICTURE = Path(__file__).parents[1] / "images" / "teleoperate.jpg"
LAYOUT = {"robot_0": (-1.5, 0.4, 90), "robot_1": (1.3, 0, 180)}
OPTIONS = ("--look", "kitchen", "-o", f"layout={json.dumps(LAYOUT)}")


def main() -> None:
    """A script presses the keys, until the bottle is in the sender's reach."""
    with TemporaryDirectory() as store, serving("BottleRelay", store, *OPTIONS) as server:
        spectator = Link(server.links["spectators"], Identity("keys", "none", automated=True))
        with chromium() as browser, closing(spectator):
            link = server.links["robot_0"].replace("#", "?detail=fine#")
            page, _ = join(browser, link, "script", FEW_IMAGES)
            press(page, "a", "RECORDING")
            player = Player(page, spectator, "robot_0", layout=LAYOUT)
            grip = player.reach_for_bottle(pose_of(player.look(), "pickup_table").yaw)
            player.bring("robot_0/right_hand", grip)
            shows(page, "Bottle in reach")
            page.set_viewport_size({"width": 1100, "height": 720})
            next_images(page)
            page.screenshot(path=PICTURE, quality=72)


if __name__ == "__main__":
    main()
