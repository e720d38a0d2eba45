"""GR00T's own loader and server, with the configuration in `examples/groot`."""

import json

import common
import numpy as np
from gr00t.configs.base_config import get_default_config
from gr00t.data.dataset.factory import DatasetFactory
from gr00t.data.embodiment_tags import EmbodimentTag
from gr00t.data.state_action.state_action_processor import StateActionProcessor
from gr00t.policy.gr00t_policy import Gr00tPolicy
from gr00t.policy.server_client import PolicyServer

common.use_example("groot")
import g1_config  # noqa: E402
import g1_dataset  # noqa: E402

TAG = EmbodimentTag.NEW_EMBODIMENT.value


def joined(parts):
    return np.concatenate(list(parts.values()), axis=-1)


class Processor(StateActionProcessor):
    """GR00T's normalisation, there and back, without the tokenizer of its backbone."""

    def __call__(self, messages):
        step = messages[0]["content"]
        state, action = self.apply(step.states, step.actions, TAG)
        largest = max(np.abs(joined(state)).max(), np.abs(joined(action)).max())
        state, action = self.unapply(state, action, TAG)
        images = [frames[0] for frames in step.images.values()]
        return common.Sample(joined(state)[0], joined(action), images, step.text, largest)


def samples(dataset, eais_steps):
    g1_dataset.install(eais_steps)
    entry = {"dataset_paths": [str(dataset)], "mix_ratio": 1.0, "embodiment_tag": TAG}
    config = get_default_config().load_dict({"data": {"datasets": [entry]}})
    config.data.num_shards_per_epoch = 100
    configs = {TAG: config.data.modality_configs[TAG]}
    processor = Processor(configs, use_percentiles=True, use_relative_action=True)
    training, _ = DatasetFactory(config).build(processor)
    return iter(training)


class ReferencePolicy(Gr00tPolicy):
    """Takes the network's place, behind GR00T's checks of each observation and action."""

    def __init__(self, options):
        self.strict = True
        self.modality_configs = g1_config.modality_config(options.dataset)
        self._parts = json.loads((options.dataset / "meta/modality.json").read_bytes())
        self._reference = common.Reference(options)

    def _get_action(self, observation, options=None):
        keys = {kind: config.modality_keys for kind, config in self.modality_configs.items()}
        actions = self._reference.chunk(
            joined({key: observation["state"][key] for key in keys["state"]})[0, 0],
            observation["video"][keys["video"][0]][0, 0],
            observation["language"][keys["language"][0]][0][0],
            g1_config.HORIZON,
        )
        parts = self._parts["action"].items()
        return {key: actions[None, :, part["start"] : part["end"]] for key, part in parts}, {}


if __name__ == "__main__":
    options = common.arguments()
    if options.job == "serve":
        PolicyServer.start_server(ReferencePolicy(options), options.port, host="127.0.0.1")
    else:
        g1_config.register(options.dataset)
        common.save(samples(options.dataset, None), options.out / "uniform.npz")
        common.save(samples(options.dataset, common.EAIS_STEPS), options.out / "eais.npz")
