import numpy as np
import pytest

from deploy_g1.bringup.sightings import Finder, marked, verdict
from mate_envs.base.errors import MateError

HERE = (0.5, -0.5)


def sightings(**counts):
    return {owner: [HERE] * count for owner, count in counts.items()}


def test_keypoints_are_grouped_by_prop_and_marked_where_they_were_found():
    finder = Finder((48, 64), lambda image: {"can/top": HERE, "can/grip": None, "mat/a": None})
    image = np.zeros((480, 640, 3), np.uint8)
    assert finder.sightings(image) == {"can": [HERE], "mat": []}
    picture = marked(image, finder.sightings(image))
    assert picture[120, 480].any() and not picture[200:].any() and not image.any()


def test_only_a_prop_that_is_clearly_in_the_simulated_view_can_be_missed():
    real = sightings(can=3, mat=0, shelf=0, robot_1=0)
    text = verdict(real, sightings(can=0, mat=1, shelf=0, robot_1=2), ["robot_1"])
    assert text == "It finds can. Not found: mat, shelf."
    with pytest.raises(MateError, match="It finds can, but misses mat, which"):
        verdict(real, sightings(can=0, mat=4, shelf=0, robot_1=2), ["robot_1"])
