"""Grips follow from the shape alone. These shapes are none of the built-in kinds."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mate_envs.base.arrays import yaw_matrix
from mate_envs.scene.objects.grips import HANDS_APART_M, find_grips


def block(width, length, bottom, top, yaw=0.0, x=0.0):
    corners = product((-width / 2, width / 2), (-length / 2, length / 2), (bottom, top))
    return np.array(list(corners)) @ yaw_matrix(yaw).T + (x, 0, 0)


def drum(diameter, bottom, top):
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = diameter / 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.array([(*point, z) for point in ring for z in (bottom, top)])


@given(st.floats(0.03, 0.07), st.floats(0.09, 0.15), st.floats(-np.pi, np.pi))
def test_an_oblong_is_held_across_its_thin_side_however_it_is_turned(width, length, yaw):
    grip = find_grips([block(width, length, 0, 0.2, yaw, x=0.03)])["grip"]
    assert not grip.is_round
    assert abs(np.sin(grip.yaw - yaw)) < np.sin(np.radians(4))
    assert (grip.width_m, grip.length_m) == pytest.approx((width, length), abs=0.011)
    assert grip.position[:2] == pytest.approx((0.03, 0), abs=1e-5)


@given(st.floats(0.03, 0.15))
def test_the_hand_goes_to_the_only_stretch_that_it_can_close_round(neck_m):
    pieces = [drum(0.14, 0, neck_m), drum(0.05, neck_m, neck_m + 0.1)]
    pieces.append(drum(0.14, neck_m + 0.1, neck_m + 0.13))
    grip = find_grips(pieces)["grip"]
    assert grip.is_round
    assert grip.width_m == pytest.approx(0.05)
    assert grip.position[2] == pytest.approx(neck_m + 0.05, abs=0.015)


def test_an_even_shape_is_held_just_above_its_centre_of_mass():
    for centre_m in (0.08, 0.2):
        grip = find_grips([drum(0.06, 0, 0.3)], np.array([0, 0, centre_m]))["grip"]
        assert grip.position[2] == pytest.approx(centre_m + 0.02, abs=0.003)


def test_two_hands_are_apart_and_both_on_the_object():
    grips = find_grips([drum(0.06, 0, 0.22)], two_handed=True)
    low_m = grips["low"].position[2]
    high_m = grips["high"].position[2]
    assert high_m - low_m > HANDS_APART_M - 1e-9
    assert low_m > 0.05
    assert high_m < 0.22 - 0.03


@pytest.mark.parametrize("piece", [block(0.05, 0.05, 0, 0.005), block(0.5, 0.5, 0, 0.4)])
def test_what_no_hand_fits_still_has_a_grip_and_a_high_cost(piece):
    grip = find_grips([piece])["grip"]
    assert np.isfinite(grip.position).all()
    assert grip.cost > 10
