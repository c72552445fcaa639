"""A frozen backbone at full speed: OpenVINO on a CPU, torch on a GPU. A CPU worker never imports torch."""

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from signtok.core import file_digest
from signtok.core.files import check_unchanged
from signtok.runtime.compiled import compile_once, load_openvino, precision
from signtok.store import Store

VERSION = 2  # Raise it with any change to how backbones are exported.
CPU_BATCH, GPU_BATCH = 4, 128
KEPT_NETWORKS = 3  # For each thread.

Forward = Callable[[np.ndarray], np.ndarray]
_this_thread = threading.local()
_exporting = threading.Lock()  # torch's exporter has global state.


@dataclass(frozen=True)
class FrozenNetwork:
    backbone: str
    size: int
    weights: Path
    in_time: bool = False
    device: str | None = None  # torch's, or None for OpenVINO.

    @cached_property
    def digest(self) -> str:
        return file_digest(self.weights)

    @property
    def batch(self) -> int:
        return GPU_BATCH if self.device else CPU_BATCH

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        """(count, size, size, 3), uint8, to float16 features. Unless `in_time`, count is at most `batch`."""
        limit = np.finfo(np.float16).max
        return self.forward()(pictures).clip(-limit, limit).astype(np.float16)

    def forward(self) -> Forward:
        if self.device:
            return _in_torch(self, self.digest)
        if not hasattr(_this_thread, "load"):
            _this_thread.load = lru_cache(KEPT_NETWORKS)(lambda network, *key: _in_openvino(network))
        return _this_thread.load(self, self.digest, precision())

    def module(self) -> Any:
        from signtok.backbones.backbone import Backbone
        from signtok.runtime.devices import seeded

        check_unchanged(self.weights, self.digest)
        with seeded():
            backbone = Backbone(self.backbone, self.size, self.in_time)
        return backbone.load(self.weights).eval().requires_grad_(False)


def _in_openvino(network: FrozenNetwork) -> Forward:
    identity = VERSION, network.backbone, network.size, network.in_time, network.digest, CPU_BATCH
    place = partial(Store().path_of, "networks", suffix=".blob")
    request = compile_once(place, identity, lambda: _convert(network)).create_infer_request()
    if network.in_time:
        return lambda pictures: request.infer([pictures], share_inputs=True)[0]
    batch = request.get_input_tensor().data

    def forward(pictures: np.ndarray) -> np.ndarray:
        batch[: len(pictures)] = pictures
        return request.infer()[0][: len(pictures)]

    return forward


def _convert(network: FrozenNetwork) -> Any:
    import torch

    from signtok.runtime.devices import without_autocast

    openvino, shape = load_openvino(), [32 if network.in_time else CPU_BATCH, network.size, network.size, 3]
    free = {"pictures": {0: torch.export.Dim.AUTO}} if network.in_time else None
    quietly = warnings.catch_warnings(action="ignore")
    with _exporting, quietly, without_autocast(), torch.inference_mode(False):
        example = torch.zeros(shape, dtype=torch.uint8)
        program = torch.export.export(network.module(), (example,), dynamic_shapes=free)
        accepted = [-1, *shape[1:]] if network.in_time else shape
        return openvino.convert_model(program, input=[(accepted, openvino.Type.u8)])


@cache
def _in_torch(network: FrozenNetwork, digest: str) -> Forward:
    import torch

    from signtok.runtime.devices import fast_math

    device = torch.device(network.device or "cpu")
    module = network.module().for_device(device)

    def forward(pictures: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), fast_math(device):
            return module(torch.from_numpy(pictures).to(device)).float().cpu().numpy()

    return forward
