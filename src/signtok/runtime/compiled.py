"""Frozen networks on a CPU, through OpenVINO."""

import io
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from signtok.core import atomic_write, digest

POOLED = "pooled"  # As an output: the values of the network's one global mean pool.
ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}

_loading = threading.Lock()


def load_openvino() -> Any:
    with _loading:
        return _import_openvino()


@cache
def _import_openvino() -> Any:
    # OpenVINO reports to an analytics service on import, unless this module cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    # The first conversion to or from NumPy sets up tables. Two threads that do so at once deadlock.
    openvino.Tensor(openvino.Tensor(openvino.Type.u8, [1]).data)
    return openvino


@cache
def _core() -> Any:
    return load_openvino().Core()


@cache
def has_bfloat16() -> bool:
    """Whether this processor multiplies in bfloat16 itself."""
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def precision() -> str:
    """bf16 only where the processor has it: emulated, it is slower."""
    return "bf16" if has_bfloat16() and not os.environ.get("SIGNTOK_FLOAT32") else "f32"


class ImageNetwork:
    """One square RGB picture in, named outputs out, on one thread. Unused outputs are never computed."""

    def __init__(self, path: Path, outputs: Sequence[str], low: float = 0.0) -> None:
        """The network expects values from `low` to 1."""
        self._request = _compile(path, outputs, low).create_infer_request()
        self._input = self._request.get_input_tensor().data[0]
        self.size = self._input.shape[0]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """image: (size, size, 3), uint8. The outputs lose their batch axis, and last until the next call."""
        self._input[:] = image
        return [output[0] for output in self._request.infer(share_outputs=True).to_tuple()]


def _compile(path: Path, outputs: Sequence[str], low: float) -> Any:
    def place(key: str) -> Path:
        return path.parent / "compiled" / f"{path.stem}-{key[:16]}.blob"

    return compile_once(place, (path.stat().st_mtime_ns, outputs, low), lambda: _read(path, outputs, low))


def compile_once(place: Callable[[str], Path], identity: object, read: Callable[[], Any]) -> Any:
    """For one thread. The result is kept at the `place` of its key, since loading is far quicker."""
    config = ONE_THREAD | {"INFERENCE_PRECISION_HINT": precision()}
    machine = [_core().get_property("CPU", one) for one in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = digest(load_openvino().get_version(), machine, config, identity)
    kept = place(key)
    with suppress(OSError, RuntimeError):
        return _core().import_model(io.BytesIO(kept.read_bytes()), "CPU", config)
    compiled = _core().compile_model(read(), "CPU", config)
    with suppress(OSError), atomic_write(kept, overwrite=True) as scratch:  # The folder may be read-only.
        scratch.write_bytes(compiled.export_model().getvalue())
    return compiled


def _read(path: Path, outputs: Sequence[str], low: float) -> Any:
    openvino, model = load_openvino(), _core().read_model(path)
    ports = {port.any_name: port.node.input_value(0) for port in model.outputs}
    if POOLED in outputs:
        (pool,) = (node for node in model.get_ops() if node.get_type_name() == "ReduceMean")
        ports[POOLED] = pool.output(0)
    model = openvino.Model([ports[name] for name in outputs], model.get_parameters())
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8)
    scaling = steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255 / (1 - low))
    if low:
        scaling.mean(-low)
    return steps.build()


def read_layers(path: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """The weight and bias of each convolution in a network's file, from input to output."""
    model, ports = _core().read_model(path), []
    for node in model.get_ordered_ops():
        if node.get_type_name().endswith("Convolution"):
            (adds_bias,) = node.output(0).get_target_inputs()
            ports += [node.input_value(1), adds_bias.get_node().input_value(1)]
    # The file holds them packed, so they are computed as a network's outputs are.
    unpacking = load_openvino().Model(ports, [])
    values = _core().compile_model(unpacking, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})().to_tuple()
    return list(zip(values[::2], values[1::2], strict=True))
