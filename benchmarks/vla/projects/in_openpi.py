"""openpi's own loader and server, with the configuration in `examples/openpi`."""

import dataclasses

import common
import numpy as np
import torch
from openpi import transforms
from openpi.models import model, tokenizer
from openpi.policies.policy import Policy
from openpi.serving.websocket_policy_server import WebsocketPolicyServer
from openpi.training import data_loader

common.use_example("openpi")
import eais_sampling  # noqa: E402
import g1_config  # noqa: E402


class ByteTokenizer:
    """Stands in for PaliGemma's, which is a download. The text can be read back from its tokens."""

    def __init__(self, length):
        self._length = length

    def tokenize(self, prompt, state):
        tokens = np.frombuffer(prompt.encode().ljust(self._length, b"\0"), np.uint8)
        return tokens.astype(np.int32), tokens > 0


class Units:
    """Converts between the model's inputs and outputs, and physical units."""

    def __init__(self, dataset):
        description = g1_config.read_description(dataset)
        self.config = g1_config.train_config(description, dataset)
        self.data = self.config.data.create(self.config.assets_dirs, self.config.model)
        self._size = description["image_size"]
        self._cameras = len(description["cameras"])
        self._is_arm = np.array(g1_config.relative_entries(description))

    def _physical(self, key, normalised):
        low, high = self.data.norm_stats[key].q01, self.data.norm_stats[key].q99
        return low + (np.asarray(normalised)[..., : len(low)] + 1) / 2 * (high - low + 1e-6)

    def _origin(self, state):
        return state[: len(self._is_arm)] * self._is_arm

    def state(self, observation, row):
        return self._physical("state", observation.state[row])

    def actions(self, normalised, state):
        return self._physical("actions", normalised) + self._origin(state)

    def normalised(self, actions, state):
        low, high = self.data.norm_stats["actions"].q01, self.data.norm_stats["actions"].q99
        values = 2 * (actions - self._origin(state) - low) / (high - low + 1e-6) - 1
        return transforms.pad_to_dim(values, self.config.model.action_dim)

    def images(self, observation, row):
        images = []
        for key in model.IMAGE_KEYS[: self._cameras]:
            assert observation.image_masks[key][row]
            square = np.asarray(observation.images[key][row])
            if len(square) == 3:
                square = square.transpose(1, 2, 0)
            border = (224 - 224 * self._size[0] // self._size[1]) // 2
            pixels = np.rint((square[border : 224 - border] + 1) * 127.5).astype(np.uint8)
            images.append(common.resized(pixels, self._size))
        return images

    def instruction(self, observation, row):
        tokens = np.asarray(observation.tokenized_prompt[row], np.uint8)
        return tokens.tobytes().rstrip(b"\0").decode()


def samples(units):
    config = dataclasses.replace(units.config, batch_size=10, num_workers=0)
    for observation, chunks in data_loader.create_data_loader(config, shuffle=True):
        for row, chunk in enumerate(np.asarray(chunks)):
            state = units.state(observation, row)
            yield common.Sample(
                state,
                units.actions(chunk, state),
                units.images(observation, row),
                units.instruction(observation, row),
                max(np.abs(chunk).max(), np.abs(observation.state[row]).max()),
            )


class ReferenceModel(torch.nn.Module):
    """Takes the network's place, behind all of openpi's transforms."""

    def __init__(self, units, reference):
        super().__init__()
        self._units = units
        self._reference = reference

    def sample_actions(self, device, observation):
        state = self._units.state(observation, 0)
        image = self._units.images(observation, 0)[0]
        instruction = self._units.instruction(observation, 0)
        actions = self._reference.chunk(state, image, instruction, g1_config.MODEL.action_horizon)
        return torch.tensor(self._units.normalised(actions, state))[None]


def serve(units, options):
    data = units.data
    policy = Policy(
        ReferenceModel(units, common.Reference(options)),
        transforms=[
            *data.data_transforms.inputs,
            transforms.Normalize(data.norm_stats, use_quantiles=True),
            *data.model_transforms.inputs,
        ],
        output_transforms=[
            transforms.Unnormalize(data.norm_stats, use_quantiles=True),
            *data.data_transforms.outputs,
        ],
        metadata=units.config.policy_metadata,
        is_pytorch=True,
    )
    WebsocketPolicyServer(policy, "127.0.0.1", options.port, policy.metadata).serve_forever()


if __name__ == "__main__":
    options = common.arguments()
    tokenizer.PaligemmaTokenizer = ByteTokenizer
    units = Units(options.dataset)
    if options.job == "serve":
        serve(units, options)
    else:
        common.save(samples(units), options.out / "uniform.npz")
        eais_sampling.sample_by_eais(options.dataset, common.EAIS_STEPS)
        common.save(samples(units), options.out / "eais.npz")
