"""The physics on MuJoCo Warp: all scenes in one model, stepped by two captured graphs."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import mujoco
import mujoco_warp as mjw
import numpy as np
import torch
import warp as wp

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError, SetupError
from mate_envs.scene.compiled import CompiledScene
from mate_envs.scene.index import SceneIndex
from mate_envs.sim.physics import PHYSICS_FIELDS
from mate_envs.warp.arrays.array import as_array, as_tensor, upload
from mate_envs.warp.scenes import FIXED_POSES

#: With one of these, Warp has left out contacts or constraints. It prints which option to raise.
_FULL_BUFFERS = int(
    mjw.OverflowType.NEFC
    | mjw.OverflowType.NJMAX_NNZ
    | mjw.OverflowType.BROADPHASE
    | mjw.OverflowType.NARROWPHASE
    | mjw.OverflowType.CCD
)
_BAD_ACCELERATION = int(mjw.OverflowType.BADQACC)
_ROWS_PER_CONTACT = 4
#: Warp's CPU device is for trying things out. With these, it compiles in a third of the time.
_QUICK_COMPILATION = {"optimization_level": 1, "cpu_compiler_flags": "-march=native"}


def usable_device(name: str | torch.device | None) -> torch.device:
    """Returns the device of that `name`, or for None the GPU if there is one, else the CPU."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
        if name == "cpu":
            warnings.warn(
                "PyTorch finds no GPU, so physics='warp' runs on the CPU, where it is much slower "
                "than physics='mujoco'. If you want that, give device='cpu'.",
                stacklevel=1,
            )
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(name)):
        raise InputError(f"device must be 'cpu', 'cuda' or one such as 'cuda:1', not {name!r}.")
    device = torch.device(name)
    if device.type == "cpu":
        return device
    found = min(torch.cuda.device_count(), wp.get_cuda_device_count())
    if (device.index or 0) >= found:
        raise SetupError(
            f"There is no device {device}: PyTorch and Warp both see {found} NVIDIA GPUs. "
            "Check the driver and that PyTorch is built for CUDA, or try it with device='cpu'."
        )
    if not wp.is_conditional_graph_supported():  # the solver's loop is such a graph
        raise SetupError("physics='warp' needs an NVIDIA driver for CUDA 12.4 or newer.")
    return torch.device("cuda", torch.cuda.current_device()) if device.index is None else device


class Buffers(NamedTuple):
    """The sizes of Warp's buffers, which cannot grow.

    Attributes:
        nconmax: For contacts, and for pairs of geoms that are near. The scenes pool theirs.
        njmax: For the rows of constraints of each scene.
    """

    nconmax: int
    njmax: int


def default_buffers(index: SceneIndex) -> Buffers:
    """Returns sizes that leave room to spare for the scene with that `index`."""
    contacts = 48 * len(index.agents) + 32 * len(index.movable) + 8 * len(index.beads)
    return Buffers(nconmax=contacts, njmax=_ROWS_PER_CONTACT * contacts)


class Faults(NamedTuple):
    """Masks of the scenes whose latest step is wrong."""

    blew_up: Array
    overflowed: Array


class WarpPhysics:
    """Integrates all scenes of a batch at once. It knows no controller and no rule.

    As in MuJoCo, a step has two halves: `forward` finds poses and contacts, and `integrate` moves.

    Args:
        scene: What each scene is at first.
        count: The number of scenes.
        device: Where they are.
        buffers: How much room each has.

    Attributes:
        fields: The `PHYSICS_FIELDS`, as live float32 arrays with one row per scene.
        varied: Likewise the parts of the model in which scenes may differ.
    """

    def __init__(
        self, scene: CompiledScene, count: int, device: torch.device, buffers: Buffers
    ) -> None:
        wp.init()
        self._scene = scene
        self._count = count
        self._device = device
        self._warp_device = wp.device_from_torch(device)
        self._stream = wp.stream_to_torch(self._warp_device) if device.type == "cuda" else None
        with self._using_warp():
            self._model = self._put_model(())
            self._data = mjw.make_data(scene.model, count, **buffers._asdict())
        self._graphs: dict[Callable[..., None], wp.Graph] = {}

        data = self._data
        self.fields = {name: self._view(getattr(data, name)) for name in PHYSICS_FIELDS}
        self.varied: dict[str, Array] = {}
        self._sensors = self._view(data.sensordata)
        self._overflow = self._view(data.overflow)
        self._owners = upload(scene.index.contacts.owners, self._sensors)
        self._contacts = ContactList(
            self._view(data.contact.geom), self._view(data.contact.worldid), self._view(data.nacon)
        )

    @contextmanager
    def _using_warp(self) -> Iterator[None]:
        """Order Warp's work after PyTorch's so far, and before what follows. The host goes on."""
        if self._stream is not None:
            self._stream.wait_stream(torch.cuda.current_stream(self._device))
        with wp.ScopedDevice(self._warp_device):
            yield
        if self._stream is not None:
            torch.cuda.current_stream(self._device).wait_stream(self._stream)

    def _view(self, array: wp.array) -> Array:
        with self._device:  # Warp would copy a CPU array to the caller's default device
            return as_array(wp.to_torch(array))

    def _put_model(self, varied: Collection[str]) -> mjw.Model:
        sizes = {name: self._count for name in varied if name not in FIXED_POSES}
        try:
            model = mjw.put_model(self._scene.model, sizes)
        except NotImplementedError as error:
            raise InputError(
                f"MuJoCo Warp cannot simulate this scene: {error} Use physics='mujoco'."
            ) from error
        model.opt.warn_overflow = _FULL_BUFFERS
        return model

    def vary(self, names: Collection[str]) -> None:
        """Give each scene its own values of these `names`, which `scene_fields` uses."""
        if self.varied.keys() >= set(names):
            return
        kept = {name: values.copy() for name, values in self.varied.items()}
        wp.synchronize_device(self._warp_device)  # the old model's memory may still be in use
        self._graphs = {}
        with self._using_warp():
            self._model = self._put_model({*kept, *names})
        for name in (*kept, *names):
            owner = self._data if name in FIXED_POSES else self._model
            self.varied[name] = self._view(getattr(owner, name))
        for name, values in kept.items():
            self.varied[name][:] = values

    def forward(self) -> None:
        """Compute the poses and contacts of all scenes from their `fields`."""
        self._launch(mjw.step1)

    def integrate(self) -> Faults:
        """Take one step, after a `forward`. Returns what went wrong in these two."""
        self._launch(mjw.step2)
        state = np.hstack([self.fields["qpos"], self.fields["qvel"]])
        is_plausible = (abs(state) < mujoco.mjMAXVAL).all(axis=1)
        blew_up = ~is_plausible | (self._overflow & _BAD_ACCELERATION != 0)
        faults = Faults(blew_up, overflowed=self._overflow & _FULL_BUFFERS != 0)
        self._overflow[:] = 0
        return faults

    def forget_faults(self) -> None:
        """Call this before a `forward` that replaces another."""
        self._overflow[:] = 0

    def _launch(self, half: Callable[..., None]) -> None:
        if not self._graphs:
            self._capture()
        with self._using_warp():
            wp.capture_launch(self._graphs[half])

    def _capture(self) -> None:
        """Outside a graph, Warp's solver would wait for the device after each iteration."""
        kept = {name: values.copy() for name, values in self.fields.items()}
        graphs = {}
        with self._using_warp(), _warp_config(_QUICK_COMPILATION if self._stream is None else {}):
            for half in (mjw.step1, mjw.step2):
                half(self._model, self._data)  # compiles and loads its kernels
                with wp.ScopedCapture() as capture:
                    half(self._model, self._data)
                graphs[half] = capture.graph
        self._graphs = graphs
        for name, values in kept.items():
            self.fields[name][:] = values
        self.forget_faults()

    def read(self, state: Array, touching: Array) -> None:
        """Fill in the arrays of a `WorldState`: `state` and `touching`."""
        state[:] = np.hstack([self.fields["qpos"], self.fields["qvel"], self._sensors])
        self._contacts.mark(self._owners, touching)


class ContactList(NamedTuple):
    """The contacts of all scenes, in no order.

    Attributes:
        geoms: The two geoms of each, of shape (capacity, 2).
        envs: The scene of each.
        length: How many of the entries are in use, of shape (1,).
    """

    geoms: Array
    envs: Array
    length: Array

    def mark(self, owners: Array, touching: Array) -> None:
        """Mark the `owners` of every two geoms in contact as `touching` each other."""
        things = touching.shape[1]
        pairs = owners[self.geoms]
        first = pairs[:, 0, :, None]
        second = pairs[:, 1, None, :]
        is_listed = np.arange(len(self.envs), like=touching) < self.length
        counts = is_listed[:, None, None] & (first >= 0) & (second >= 0) & (first != second)
        places = (self.envs.astype(np.int64)[:, None, None] * things + first) * things + second
        # What does not count goes to the first entry, where a thing would touch itself.
        flat = as_tensor(touching).view(-1).zero_()
        flat.index_fill_(0, as_tensor(np.where(counts, places, 0)).flatten(), True)
        touching[0, 0, 0] = False
        touching |= touching.mT


@contextmanager
def _warp_config(settings: dict[str, object]) -> Iterator[None]:
    before = {name: getattr(wp.config, name) for name in settings}
    vars(wp.config).update(settings)
    try:
        yield
    finally:
        vars(wp.config).update(before)
