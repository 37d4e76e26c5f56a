"""Pretend CUDA tensors that hold real numbers. They need torch's CUDA build, and no GPU.

FakeTensorMode's tensors hold none, and so can't pass `nonzero` or `tolist`. These are ordinary tensors, labelled CUDA,
over the host's memory: TorchScript, autograd and autocast treat them as a GPU's. The CPU computes each operation, once
it has passed CUDA's rules: there is a kernel, the tensors are on one device, and memory is free.

They can't show speed, a race between streams, or a dtype that only the CPU's kernel takes.
"""

import contextlib
import functools
import threading
import warnings
import weakref
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tests.gpu import context
from tests.gpu.driver import Driver

aten, CPU, Key = torch.ops.aten, torch.device("cpu"), torch._C.DispatchKey
_KERNELS = (Key.CUDA, Key.CompositeExplicitAutograd, Key.CompositeExplicitAutogradNonFunctional)
# These choose among kernels by asking the GPU itself.
_ASKING = {
    *(aten.lstm.input, aten.lstm.data, aten.lstm_cell.default),
    *(aten.scaled_dot_product_attention.default, aten.rms_norm.default),
}
# The arguments that may be on the CPU beside a GPU's tensors.
_ON_HOST = {
    aten.copy_: {"self", "src"},
    aten.lstm: {"batch_sizes"},
    aten._pack_padded_sequence: {"lengths"},
    **{operation: {"indices"} for operation in (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)},
}
# By the documentation of torch.use_deterministic_algorithms: those that it mends, and those that it can't.
_ATOMIC = {aten.index_add, aten.index_add_, aten.scatter_add, aten.scatter_add_, aten.embedding_dense_backward}
_ALWAYS_ATOMIC = {aten.put, aten.put_, aten.histc, aten.nll_loss2d_forward}


class PretendCuda(Driver):
    """`seen` counts what a GPU would do and the CPU doesn't."""

    def __init__(self):
        super().__init__()
        self.seen = Counter()
        self._labelled = weakref.WeakValueDictionary()  # pretend storages, by the host's

    def install(self, patch):
        """For the rest of the process: torch can't undo all of it."""
        super().install(patch)
        context.do_without()
        patch.setattr(torch.backends.cudnn, "is_acceptable", lambda tensor: tensor.is_cuda)
        patch.setattr(torch, "_cudnn_rnn_flatten_weight", _flatten_weights)
        for scripted in (torch.ScriptFunction, torch.ScriptMethod):
            patch.setattr(scripted, "__call__", self._with_the_cause(scripted.__call__))
        self._library = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings(action="ignore"):
            for operation in _ASKING:
                for key in ("AutogradCUDA", "CUDA"):
                    self._library.impl(operation, functools.partial(self._by_way_of_the_cpu, operation), key)
        run = threading.Thread.run
        patch.setattr(threading.Thread, "run", lambda thread: self.on_this_thread()(run)(thread))

    @contextlib.contextmanager
    def on_this_thread(self):
        """Threads that start after `install` do this themselves."""
        torch._C._set_only_lift_cpu_tensors(True)  # so that torch.tensor(..., device=...) is dispatched
        torch._C._push_on_torch_dispatch_stack(_Mode(self))
        try:
            # The operations that go by way of the CPU would have a thread of their own, and so no fixed order.
            with torch.autograd.set_multithreading_enabled(False):
                yield
        finally:
            torch._C._pop_torch_dispatch_stack(None)

    def _with_the_cause(self, call):
        """TorchScript keeps the message of a real kernel's error, and drops that of one raised in Python."""

        def called(*arguments, **options):
            self._thread.error = ""
            try:
                return call(*arguments, **options)
            except RuntimeError as error:
                raise RuntimeError(f"{error}{self._thread.error}") from None

        return called

    def _by_way_of_the_cpu(self, operation, *arguments, **options):
        device = _device_of(operation, arguments, options)
        if operation.overloadpacket is aten.lstm:
            weights = arguments[2 if operation is aten.lstm.input else 3]
            self.seen["scattered LSTM weights"] += len({w.untyped_storage().data_ptr() for w in weights}) > 1
            self.seen["float16 LSTM"] += torch.is_autocast_enabled("cuda")
        if operation is aten.scaled_dot_product_attention.default and arguments[0].requires_grad:
            self.seen["atomic attention"] += torch.backends.cuda.mem_efficient_sdp_enabled()
        arguments, options = _each_tensor(torch.Tensor.cpu, (arguments, options))
        return _each_tensor(lambda result: result.to(device), operation(*arguments, **options))

    def dispatch(self, mode, operation, arguments, options):
        if operation is aten.equal.default:  # TorchScript compares constants, which reach Python as plain numbers
            arguments = tuple(map(torch.as_tensor, arguments))
        try:
            if not _is_on_a_gpu((*arguments, *options.values())):
                if options.get("pin_memory"):
                    self.touched.add(self.current_device())
                    options = options | {"pin_memory": False}
                return operation(*arguments, **options)
            if operation in _ASKING or _has_kernel(operation, Key.CompositeImplicitAutograd):
                with mode:
                    key = Key.CUDA if operation in _ASKING else Key.CompositeImplicitAutograd
                    return operation._op_dk(key, *arguments, **options)
            return operation(*arguments, **options) if operation.is_view else self._run(operation, arguments, options)
        except RuntimeError as error:
            self._thread.error = str(error)
            raise

    def _run(self, operation, arguments, options):
        device = _device_of(operation, arguments, options)
        if (target := options.get("device")) is not None:
            device, options = self._device(target) if target.type == "cuda" else target, options | {"device": CPU}
        if not _has_kernel(operation, *_KERNELS):
            raise NotImplementedError(f"{operation} has no CUDA kernel")
        if device.type == "cuda":
            self._launch(operation.overloadpacket, device)
        given = {}  # by the identity of its stand-in

        def on_host(tensor):
            stand_in = tensor
            if tensor.is_cuda:
                stand_in = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage().host, *_layout(tensor))
            given[id(stand_in)] = tensor, stand_in
            return stand_in

        def on_device(result):
            if id(result) not in given:
                return self._label(result, device) if device.type == "cuda" else result
            if (tensor := given[id(result)][0]).is_cuda and _layout(tensor) != _layout(result):  # resized in place
                tensor.data = self._label(result, tensor.device)
            return tensor

        arguments, options = _each_tensor(on_host, (arguments, options))
        results = operation(*arguments, **options)
        if operation is aten._pack_padded_sequence.default:
            return on_device(results[0]), results[1]
        return _each_tensor(on_device, results)

    def _launch(self, operation, device):
        if self.full:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB.")
        self.touched.add(device.index)
        self.seen["kernels"] += 1
        if operation in _ALWAYS_ATOMIC or (operation in _ATOMIC and not torch.are_deterministic_algorithms_enabled()):
            self.seen[f"atomic {operation.__name__}"] += 1

    def _label(self, tensor, device):
        memory = tensor.untyped_storage()
        if (storage := self._labelled.get(memory._cdata)) is None:
            storage = torch._C._construct_storage_from_data_pointer(memory.data_ptr(), device, memory.nbytes())
            storage.host, self._labelled[memory._cdata] = memory, storage
        layout = dict(zip(("storage_offset", "size", "stride"), _layout(tensor), strict=True), dtype=tensor.dtype)
        return torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)


class _Mode(TorchDispatchMode):
    def __init__(self, cuda):
        super().__init__()
        self._cuda = cuda

    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        return self._cuda.dispatch(self, operation, arguments, options or {})


@functools.cache
def _has_kernel(operation, *keys):
    name = operation.name()
    known = torch._C._dispatch_has_kernel(name)
    return known and any(torch._C._dispatch_has_kernel_for_dispatch_key(name, key) for key in keys)


def _is_on_a_gpu(value):
    if isinstance(value, list | tuple):
        return any(map(_is_on_a_gpu, value))
    return value.type == "cuda" if isinstance(value, torch.device) else getattr(value, "is_cuda", False)


def _each_tensor(change, value):
    if isinstance(value, list | tuple):
        return type(value)(_each_tensor(change, item) for item in value)
    if isinstance(value, dict):
        return {name: _each_tensor(change, item) for name, item in value.items()}
    return change(value) if isinstance(value, torch.Tensor) else value


@functools.cache
def _argument_names(operation):
    return [argument.name for argument in operation._schema.arguments]


def _device_of(operation, arguments, options):
    """As on a GPU, a tensor with no dimensions may be on the CPU."""
    devices, on_host = set(), _ON_HOST.get(operation.overloadpacket, ())
    for name, value in (*zip(_argument_names(operation), arguments, strict=False), *options.items()):
        for tensor in value if isinstance(value, list | tuple) else (value,):
            if isinstance(tensor, torch.Tensor) and (tensor.is_cuda or (tensor.dim() and name not in on_host)):
                devices.add(tensor.device)
    if len(devices) > 1:
        raise RuntimeError(f"Expected all tensors to be on the same device, but {operation} got {devices}")
    return devices.pop() if devices else CPU


def _layout(tensor):
    return tensor.storage_offset(), tensor.shape, tensor.stride()


def _flatten_weights(weights, *_):
    block = torch.cat([weight.flatten() for weight in weights])
    for weight, part in zip(weights, block.split([weight.numel() for weight in weights]), strict=True):
        weight.data = part.view_as(weight)
