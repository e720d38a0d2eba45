import json
from pathlib import Path

import pytest

from mate_envs import InputError
from mate_policies import Checkpoint
from mate_policies.hub import is_hub_id
from tests.helpers import RELEASED, mate_in_one_process, python
from tests.policies.hub_server import hub

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lerobot")]
# The Hub's client would send the model card to the public Hub for a check, whatever
# HF_ENDPOINT says.
MATE_WITHOUT_CARD_CHECK = """
import huggingface_hub, mate_cli.main
huggingface_hub.RepoCard.validate = lambda card: None
mate_cli.main.main()
"""
PLUGIN_ENV = """
import sys
from mate_policies.drivers.real import RealPolicy
from mate_policies.plugin.env import MateEnvConfig
sys.argv[1:] = [f"--policy.path={sys.argv[1]}"]
print(MateEnvConfig(task="BottleRelay").fps)
print(RealPolicy("lab/relay", (), None).env_options["control_hz"])
"""


def test_a_pushed_model_keeps_its_contract_and_every_command_reads_it_from_the_hub(pixel_dataset):
    with hub() as (models, variables):
        small = ("--steps", 1, "--batch_size=2", "--policy.width=16", "--policy.blocks=1")
        push = ("--policy.push_to_hub=true", "--policy.repo_id=lab/relay")
        trained = python(
            MATE_WITHOUT_CARD_CHECK,
            "train",
            "compact-pixels",
            "--dataset",
            pixel_dataset,
            *small,
            *push,
            env=variables,
        )
        assert trained.returncode == 0, trained.stderr
        contract = json.loads(models["lab/relay"]["mate.json"])
        assert (contract["control_hz"], contract["renderings"]) == (10, ["opengl"])
        assert not any(
            str(pixel_dataset.parent).encode() in content
            for content in models["lab/relay"].values()
        )

        flags = [
            "--env.discover_packages_path=mate_policies.plugin",
            "--env.type=mate",
            "--policy.path=lab/relay",
        ]
        flags += [
            "--eval.batch_size=1",
            "--eval.n_episodes=1",
            '--env.options={"max_cycles":2}',
            "--output_dir=out",
        ]
        stock = python("lerobot.scripts.lerobot_eval", *flags, command="-m", env=variables)
        assert stock.returncode == 0 and "'fps': 10" in stock.stderr, stock.stderr

        models["lab/bare"] = {
            name: each for name, each in models["lab/relay"].items() if name != "mate.json"
        }
        line = ("eval", "BottleRelay", "--episodes", 1, "-o", "max_cycles=2", "--json", "--policy")
        found, other, bare = mate_in_one_process(
            (*line, "lab/relay@main"), (*line, "lab/other"), (*line, "lab/bare"), env=variables
        )
        driver = json.loads(found.stdout)["drivers"]["robot_1"]
        assert (driver["name"], driver["control_hz"]) == ("lab/relay@main", 10)
        assert (
            driver["checkpoint_sha256"]
            == Checkpoint("runs/compact-pixels").describe()["checkpoint_sha256"]
        )
        assert "lab/other is no folder here, and the Hugging Face Hub" in other.stderr
        assert "lab/bare has no mate.json" in bare.stderr
        assert "lab/bare has no mate.json" in python(PLUGIN_ENV, "lab/bare", env=variables).stderr
    assert python(PLUGIN_ENV, "lab/relay").stdout.split() == ["10", "10"]  # offline, from the cache


def test_a_mistyped_folder_is_not_looked_for_on_the_hub():
    assert is_hub_id("mine/relai")
    Path("mine").mkdir()
    assert not any(
        map(
            is_hub_id,
            ("mine/relai", "runs/relai", "./lab/relay", "/lab/relay", "a/b/c", "a/b.py:act"),
        )
    )


def test_a_downloaded_model_is_not_described_by_a_dataset_that_happens_to_lie_here(pixel_dataset):
    Path("data").symlink_to(pixel_dataset)  # the name in its train_config.json
    Path("model").mkdir()
    for name in ("config.json", "train_config.json"):
        Path("model", name).symlink_to(RELEASED / name)
    with pytest.raises(InputError, match=r"has no mate\.json"):
        Checkpoint("model")
