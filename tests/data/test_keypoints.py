import numpy as np

from mate_data.exports.keypoints import OUTSIDE, keypoints
from mate_data.playback.rebuild import renderer_cache, simulation_of, source_of
from mate_data.playback.replay import video_rows


def test_a_spots_corners_surround_its_pixels_in_the_rendered_image(episode):
    rows, (height, width) = np.array(video_rows(episode, 5)[10:40:6]), (240, 320)
    visual = renderer_cache().renderer(source_of(episode), episode.pose(0))
    values, names = keypoints(episode, simulation_of(episode), visual, "robot_1/head", rows)
    corners = values[:, [name.startswith("midway_spot/") for name in names]].reshape(
        len(rows), 4, 2
    )
    compared = 0
    for row, points in zip(rows, corners, strict=True):
        if (np.abs(points) < 0.95).all():
            image = (
                renderer_cache()
                .renderer(source_of(episode), episode.pose(row))
                .rgb("robot_1/head", (height, width))
            )
            blue = np.argwhere(image[..., 2] > 2.0 * image[..., 0] + 60)[:, ::-1] + 0.5
            pixels = (points + 1) / 2 * (width, height)
            np.testing.assert_allclose(
                [blue.min(0), blue.max(0)], [pixels.min(0), pixels.max(0)], atol=2
            )
            compared += 1
    assert compared >= 3
    assert (values[:, [name.startswith("goal_spot/") for name in names]] == OUTSIDE).all()
    assert {"bottle/top.x", "bottle/grip.y", "robot_0/right_hand.x"} <= set(names)
