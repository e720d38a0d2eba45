"""Reads an ELU network that a trainer such as rsl_rl has exported to ONNX."""

from typing import TYPE_CHECKING

from mate_envs.base.errors import InputError
from mate_envs.base.extras import require
from mate_envs.control.walkers.network import Activation, Layer, Network

if TYPE_CHECKING:
    import onnx


def read_onnx(content: bytes, inputs: int, outputs: int) -> Network:
    """Read the chain of `Gemm` and `Elu` nodes with which an ONNX graph begins.

    Only the file's numbers are used: nothing in it is run.

    Args:
        content: The bytes of the file.
        inputs: How many numbers the network must take.
        outputs: How many numbers it must give.

    Returns:
        The network.

    Raises:
        InputError: If the file holds no such network.
    """
    require("falcon", "A walker in an ONNX file", "onnx")
    import onnx

    try:
        graph = onnx.load_model_from_string(content).graph
    except Exception as error:  # protobuf's errors share no root with Python's
        raise InputError(f"it is neither .npz nor ONNX ({error})") from error

    chain = _first_chain(graph)
    kinds = [node.op_type for node in chain]
    if kinds != ["Gemm", "Elu"] * (len(chain) // 2) + ["Gemm"]:
        raise InputError("its graph does not begin with a chain of Gemm and Elu nodes")

    # Tensors that are kept in other files are left out, so that no other file is read.
    tensors = {tensor.name: tensor for tensor in graph.initializer if not tensor.data_location}
    layers = []
    try:
        for gemm in chain[::2]:
            weight, bias = [onnx.numpy_helper.to_array(tensors[name]) for name in gemm.input[1:]]
            layers.append(Layer(weight.T, bias))
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"a weight or a bias is missing or damaged ({error})") from error
    return Network(layers, Activation.ELU, inputs, outputs)


def _first_chain(graph: "onnx.GraphProto") -> list["onnx.NodeProto"]:
    """The first nodes, as long as each feeds the next and none joins another network's output."""
    chain: list[onnx.NodeProto] = []
    for node in graph.node:
        continues = not chain or node.input[:1] == chain[-1].output[:1]
        if not continues or node.op_type == "Concat":
            break
        chain.append(node)
    return chain
