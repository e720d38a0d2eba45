"""OpenVLA-OFT's own loader and server, with the configuration in `examples/openvla_oft`."""

import runpy

import common
import numpy as np
import tensorflow_datasets as tfds
import torch
from transformers import BatchFeature

common.use_example("openvla_oft")
import g1_setup  # noqa: E402


def physical(normalised, statistics):
    low, high = np.array(statistics["min"]), np.array(statistics["max"])
    return low + (normalised + 1) / 2 * (high - low + 1e-8)


def loader(dataset, eais):
    import g1_dataset
    from prismatic.vla.datasets import RLDSDataset

    g1_dataset.register(dataset, g1_setup.read_description(dataset), eais)
    return RLDSDataset(dataset.parent, dataset.name, lambda frame: frame, (224, 224), 5000)


def samples(dataset, eais):
    frames = loader(dataset, eais)
    statistics = frames.dataset_statistics[dataset.name]
    size = common.image_size(dataset)
    for frame in frames:
        seen = frame["observation"]
        keys = ["image_primary", *(key for key in seen if "wrist" in key)]  # as its trainer does
        yield common.Sample(
            physical(seen["proprio"][0], statistics["proprio"]),
            physical(frame["action"], statistics["action"]),
            [common.resized(seen[key][0], size) for key in keys],
            frame["task"]["language_instruction"].decode(),
            max(np.abs(seen["proprio"]).max(), np.abs(frame["action"]).max()),
        )


def stock_samples(dataset):
    """From `tfds` alone, in both splits."""
    cameras = g1_setup.read_description(dataset)["cameras"]
    builder = tfds.builder_from_directory(str(dataset / "1.0.0"))
    episodes = builder.as_dataset(split="all")
    steps = episodes.flat_map(lambda episode: episode["steps"]).shuffle(10_000, seed=0)
    for step in steps.repeat().as_numpy_iterator():
        images = [step["observation"][f"image_{camera}"] for camera in cameras]
        instruction = step["language_instruction"].decode()
        yield common.Sample(step["observation"]["state"], [step["action"]], images, instruction, 0)


class ReferenceModel:
    """Takes the network's place, behind the server's resizing and normalisation."""

    def __init__(self, options):
        from prismatic.extern.hf.modeling_prismatic import OpenVLAForActionPrediction

        self._network_class = OpenVLAForActionPrediction
        self.norm_stats = loader(options.dataset, eais=False).dataset_statistics
        self._reference = common.Reference(options)

    @staticmethod
    def processor(prompt, image):
        text = torch.tensor(list(prompt.encode()))
        return BatchFeature(
            {"pixel_values": torch.tensor(np.array(image))[None, None], "text": text}
        )

    def predict_action(self, pixel_values, text, proprio, unnorm_key, **_):
        state = physical(proprio, self.norm_stats[unnorm_key]["proprio"])
        instruction = bytes(text.tolist()).decode()
        image = pixel_values[0, 0].numpy()
        actions = self._reference.chunk(state, image, instruction, g1_setup.HORIZON)
        low, high = (np.array(self.get_action_stats(unnorm_key)[end]) for end in ("min", "max"))
        normalised = 2 * (actions - low) / (high - low + 1e-8) - 1
        return self._network_class._unnormalize_actions(self, normalised, unnorm_key), None

    def get_action_stats(self, unnorm_key):
        return self.norm_stats[unnorm_key]["action"]


def serve(options, description):
    deploy = runpy.run_path(str(g1_setup.CHECKOUT / "vla-scripts/deploy.py"))
    server = object.__new__(deploy["OpenVLAServer"])  # its constructor only loads the networks
    server.cfg = deploy["DeployConfig"](
        unnorm_key=options.dataset.name,
        num_images_in_input=len(description["cameras"]),
        center_crop=False,  # the reference policy was not trained on crops
    )
    server.vla = ReferenceModel(options)
    server.processor = server.vla.processor
    server.action_head = server.proprio_projector = object()
    server.run("127.0.0.1", options.port)


if __name__ == "__main__":
    options = common.arguments()
    description = g1_setup.read_description(options.dataset)
    g1_setup.set_constants(description)
    if options.job == "serve":
        serve(options, description)
    else:
        common.save(stock_samples(options.dataset), options.out / "tfds.npz")
        common.save(samples(options.dataset, eais=False), options.out / "uniform.npz")
        common.save(samples(options.dataset, eais=True), options.out / "eais.npz")
