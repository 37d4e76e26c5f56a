"""Moves a module to a device. An export's needs more than `Module.to`."""

from typing import Any

import torch
from torch import nn


def move(module: Any, device: torch.device) -> Any:
    """The module, once all of it is there and any thread's stream may use it."""
    module.to(device)
    if device.type == "cuda":
        for part in module.modules():
            if getattr(part, "original_name", None) == "LSTM":
                _make_contiguous(part, device)
        torch.cuda.current_stream(device).synchronize()
    return module


def _make_contiguous(scripted: Any, device: torch.device) -> None:
    """cuDNN wants an LSTM's weights in one block, or it warns and copies them at every call.

    A scripted LSTM has lost the method that lays them out, so a plain one of its shape does that for it.
    """
    weights = dict(scripted.named_parameters())
    with torch.random.fork_rng(devices=[]):  # building a module draws from the caller's generator
        plain = nn.LSTM(
            input_size=weights["weight_ih_l0"].shape[1],
            hidden_size=weights["weight_ih_l0"].shape[0] // 4,
            num_layers=sum(name.startswith("weight_ih") and not name.endswith("reverse") for name in weights),
            bias="bias_ih_l0" in weights,
            bidirectional="weight_ih_l0_reverse" in weights,
            proj_size=weights["weight_hr_l0"].shape[0] if "weight_hr_l0" in weights else 0,
        )
    plain.to(device).load_state_dict(weights)
    for name, weight in plain.named_parameters():
        weights[name].data = weight.data


def follow_inputs(module: Any) -> None:
    """Tracing writes the device of the moment into the code. This makes it take that of its first input instead.

    It must be done before the module first runs.
    """
    torch._C._jit_pass_inline(module.graph)  # a part's own inputs may be sizes, which are on the CPU
    for part in module.modules():
        for name in part._c._method_names():
            _follow_first_input(part._c._get_method(name).graph)


def _follow_first_input(graph: Any) -> None:
    tensors = [value for value in graph.inputs() if isinstance(value.type(), torch.TensorType)]
    for constant in graph.findAllNodes("prim::Constant") if tensors else ():
        if isinstance(constant.output().type(), torch._C.DeviceObjType):
            with graph.insert_point_guard(constant):
                constant.output().replaceAllUsesWith(graph.insert("prim::device", tensors[:1]))
            constant.destroy()
