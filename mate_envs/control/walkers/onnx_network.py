"""Runs in NumPy an ELU network that rsl_rl's kind of trainer has exported to ONNX."""

import itertools

import numpy as np

from mate_envs.base.arrays import Array
from mate_envs.base.errors import InputError
from mate_envs.base.extras import require
from mate_envs.control.walkers.network import checked_layers


class OnnxNetwork:
    """The chain of ``Gemm`` and ``Elu`` nodes with which the file's graph begins. Only its numbers are used."""

    def __init__(self, content: bytes, inputs: int, outputs: int) -> None:
        require("falcon", "A walker in an ONNX file", "onnx")
        import onnx

        try:
            graph = onnx.load_model_from_string(content).graph
        except Exception as error:  # protobuf's errors share no root with Python's
            raise InputError(f"it is neither .npz nor ONNX ({error})") from error
        # Tensors that are kept in other files are left out.
        tensors = {tensor.name: tensor for tensor in graph.initializer if not tensor.data_location}
        chain = list(graph.node[:1])
        chain += itertools.takewhile(
            lambda node: node.input[:1] == chain[-1].output[:1], graph.node[1:]
        )
        chain = list(itertools.takewhile(lambda node: node.op_type != "Concat", chain))
        kinds = [node.op_type for node in chain]
        if kinds != ["Gemm", "Elu"] * (len(chain) // 2) + ["Gemm"]:
            raise InputError("its graph does not begin with a chain of Gemm and Elu nodes")
        try:
            arrays = [
                [onnx.numpy_helper.to_array(tensors[name]) for name in node.input[1:]]
                for node in chain[::2]
            ]
            layers = [(weight.T, bias) for weight, bias in arrays]
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"a weight or a bias is missing or damaged ({error})") from error
        self.layers = checked_layers(layers, inputs, outputs)

    def __call__(self, x: Array) -> Array:
        for weight, bias in self.layers[:-1]:
            x = np.vecmat(x, weight) + bias
            x = np.maximum(x, 0) + np.expm1(np.minimum(x, 0))
        return np.vecmat(x, self.layers[-1][0]) + self.layers[-1][1]
