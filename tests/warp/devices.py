"""What the tests of the Warp back end share. None of them needs a GPU."""

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mate_envs.warp import forms  # noqa: F401 (the import registers them)
from mate_envs.warp.arrays.array import as_array

_aten = torch.ops.aten
#: On a GPU, each of these waits for it: to read a value or a size, or to upload a constant.
_WAITING = {_aten._local_scalar_dense, _aten.nonzero, _aten.masked_select, _aten.lift_fresh}
_INDEXING = {_aten.index, _aten.index_put, _aten.index_put_}


def on_device(values, device="cpu"):
    return as_array(torch.tensor(np.asarray(values), device=device))


class StaysOn(TorchDispatchMode):
    """Fails an operation that would wait for a GPU, or that has a tensor from another device.

    PyTorch's device "meta" has no values at all, so it stands in for one that must not be read.
    """

    def __init__(self, device):
        super().__init__()
        self.device = torch.device(device)
        self.operations = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        self.operations += 1
        assert operation.overloadpacket not in _WAITING, f"{operation} waits"
        if operation.overloadpacket in _INDEXING:
            indices = [index for index in arguments[1] if index is not None]
            assert all(index.dtype != torch.bool for index in indices), "a mask as an index waits"
        result = operation(*arguments, **(options or {}))
        for value in tree_leaves((arguments, options, result)):
            if isinstance(value, torch.Tensor):
                assert value.device == self.device, f"{operation} has a tensor on {value.device}"
        return result
