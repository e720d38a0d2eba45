import pytest

pytestmark = pytest.mark.usefixtures("lerobot")


def test_heat_maps_that_fit_their_labels_give_the_points_back():
    import torch

    from mate_policies.perception.heat_maps import HeatMaps

    labels = torch.tensor([[[0.31, -0.62], [-0.8, 0.07], [2.0, 2.0]]])
    scores, absent = (
        torch.zeros(1, 3, 6, 8, requires_grad=True),
        torch.zeros(3, 1, requires_grad=True),
    )
    optimiser = torch.optim.Adam([scores, absent], 0.5)
    for _ in range(150):
        optimiser.zero_grad()
        HeatMaps(scores, absent).loss(labels).backward()
        optimiser.step()
    points, seen = HeatMaps(scores, absent).points()
    assert torch.allclose(points[0, :2], labels[0, :2], atol=0.01)
    assert seen.flatten().round().tolist() == [1, 1, 0]


def test_a_shifted_image_says_how_far_its_keypoints_moved():
    import torch

    from mate_policies.plugin.compact.encoder import jittered

    torch.manual_seed(0)
    images = torch.zeros(20, 3, 24, 32)
    images[:, :, 10, 20] = 1
    shifted, moved = jittered(images, 4, 0.1)
    found = shifted[:, 0].nonzero()[:, [2, 1]]
    assert found.unique(dim=0).shape[0] > 5
    assert torch.allclose(
        (found - torch.tensor([20, 10])).float(), moved[:, 0] * torch.tensor([16, 12]), atol=1e-4
    )
