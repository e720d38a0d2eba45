import pytest

pytestmark = pytest.mark.usefixtures("lerobot")


def remembering_policy():
    from lerobot.configs import FeatureType, PolicyFeature

    from mate_policies.plugin.compact.configuration_compact import MateCompactConfig
    from mate_policies.plugin.compact.modeling_compact import MateCompactPolicy

    config = MateCompactConfig(
        input_features={"observation.state": PolicyFeature(FeatureType.STATE, (1,))},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (3,))},
        device="cpu",
        chunk_size=2,
        n_action_steps=2,
        remembered_step=2,
        width=32,
        blocks=1,
    )
    return MateCompactPolicy(config)


def test_a_policy_that_remembers_its_speeds_slows_down_although_it_sees_nothing():
    """The demonstrations begin at a speed of 2, and take 30% off at each step."""
    import torch

    torch.manual_seed(0)
    policy = remembering_policy()
    steps = torch.arange(8).repeat(16)[:, None] + torch.tensor(policy.config.action_delta_indices)
    speeds = 2 * 0.7 ** steps.clamp(min=0)
    batch = {
        "observation.state": torch.zeros(len(steps), 1),
        "action": speeds[..., None].expand(-1, -1, 3),
        "action_is_pad": steps < 0,
    }
    policy.config.forgetting = 0
    optimiser = torch.optim.Adam(policy.parameters(), 3e-3)
    for _ in range(300):
        optimiser.zero_grad()
        policy.forward(batch)[0].backward()
        optimiser.step()

    for _ in range(2):
        policy.reset()
        seen = {"observation.state": torch.zeros(1, 1)}
        executed = [policy.select_action(seen)[0, 0].item() for _ in range(6)]
        assert executed == pytest.approx([2 * 0.7**step for step in range(6)], abs=0.1)
