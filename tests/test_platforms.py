"""Machines unlike this one. Windows and GPUs are simulated."""

import http.server
import inspect
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from support import QUICK

import signtok
from signtok import SigntokError
from signtok.config.settings import TranslatorSettings
from signtok.encoders.recurrent import EncoderLayer
from signtok.runtime import devices
from signtok.trainer import loop

BRIEF = QUICK | {"training.steps": 3}
CNN = {"tokenizer": {"kind": "cnn", "backbone": "test_resnet", "size": 32, "weights": "random"}}


def run_python(script, **variables):
    """In a process of its own, without the test run's limits on threads."""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | variables
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()[-1], result.stderr


def test_a_frozen_network_needs_no_tracer(drawn_video, empty_store, monkeypatch):
    monkeypatch.delattr(torch.jit, "trace", raising=False)
    settings = CNN | {"tokenizer.size": 64}
    assert signtok.tokenize(drawn_video, settings=settings).values.std() > 0


@pytest.fixture
def refusing_proxy(tmp_path, monkeypatch):
    class Refusal(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(407)

    with http.server.HTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        for name, path in (("PIP_PROXY", ""), ("PIP_INDEX_URL", "/simple")):
            monkeypatch.setenv(name, f"http://ana:secret@127.0.0.1:{server.server_port}{path}")
        monkeypatch.setenv("SIGNTOK_WEIGHTS", str(tmp_path))
        yield
        server.shutdown()


def test_a_failed_fetch_names_its_cause_and_no_password(refusing_proxy):
    with pytest.raises(SigntokError, match=r"407.*Proxy Authentication Required") as raised:
        signtok.cache_fetch()
    assert "secret" not in str(raised.value)


def test_pip_may_download_outside_a_virtual_environment(refusing_proxy, monkeypatch):
    """As under conda. Reaching the proxy shows that pip went ahead."""
    outside = Path(sys.base_prefix, "python.exe" if os.name == "nt" else "bin/python3")
    if subprocess.run([outside, "-I", "-c", "import pip"], capture_output=True).returncode:
        pytest.skip("the Python that this environment was made from has no pip")
    monkeypatch.setattr(sys, "executable", str(outside))
    monkeypatch.setenv("PIP_REQUIRE_VIRTUALENV", "true")
    with pytest.raises(SigntokError, match="407"):
        signtok.cache_fetch()


def test_wildcards_are_expanded_where_the_shell_leaves_them(drawn_video, video_model, tmp_path, command):
    for name in ("take [1].mp4", "take [2].mp4"):
        shutil.copy(drawn_video, tmp_path / name)
    found = json.loads(command("translate", video_model, tmp_path / "take [?].mp4", "--json")[1])
    assert [Path(one["input"]).name for one in found] == ["take [1].mp4", "take [2].mp4"]
    assert command("track", tmp_path / "*.mp4", "-o", tmp_path / "poses")[0] == 0
    assert len(list(tmp_path.glob("poses/*.pose"))) == 2
    assert "*.mov does not exist" in command("translate", video_model, tmp_path / "*.mov")[0]


@pytest.fixture
def a_gpu(monkeypatch):
    """torch reports one, and whatever is sent to it fails."""
    if torch.cuda.is_available():
        pytest.skip("this machine has a real GPU")

    def is_available():  # torch's own code is told the truth, since its optimizers would ask the driver.
        return inspect.currentframe().f_back.f_globals["__name__"].startswith("signtok")

    monkeypatch.setattr(torch.cuda, "is_available", is_available)


def test_a_gpu_that_torch_cannot_run_on_is_passed_over(a_gpu):
    assert devices.choose_device().type == "cpu"
    with pytest.raises(SigntokError, match="cannot run on the GPU"):
        devices.choose_device("cuda")


def test_the_cpu_setting_reaches_tokenizers_loading_and_fine_tuning(a_gpu, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "_gpu_fault", lambda: "", raising=False)
    on_cpu = {"training.device": "cpu", "training.steps": 1}
    signtok.train(drawn, tmp_path / "model", settings=QUICK | CNN | on_cpu)
    signtok.train(drawn, tmp_path / "tuned", base=tmp_path / "model", settings=on_cpu)
    assert signtok.load(tmp_path / "tuned").evaluate(drawn)["count"] == 3


def test_the_cpu_setting_keeps_torchrun_from_nccl(a_gpu, toy, tmp_path, monkeypatch):
    def join(backend, **_):
        raise SigntokError(f"joined by {backend}.")

    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setattr(torch.distributed, "init_process_group", join)
    with pytest.raises(SigntokError, match=r"joined by gloo\."):
        signtok.train(toy, tmp_path, settings={"training.device": "cpu"})


@pytest.mark.parametrize(("gpus", "own", "backend"), [(1, 0, "gloo"), (2, 1, "cpu:gloo,cuda:nccl")])
def test_processes_that_outnumber_the_gpus_share_them(a_gpu, toy, tmp_path, monkeypatch, gpus, own, backend):
    def join(chosen, **_):
        raise SigntokError(f"joined by {chosen}.")

    taken = []
    for name, value in {"WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": "2", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(devices, "_gpu_fault", lambda: "")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    monkeypatch.setattr(torch.distributed, "init_process_group", join)
    with pytest.raises(SigntokError, match=f"joined by {backend}"):
        signtok.train(toy, tmp_path)
    assert taken == [own]


def test_recurrent_layers_are_out_of_reach_of_cudas_autocast():
    layer, inside = EncoderLayer(TranslatorSettings(width=8)), []
    for network in (layer.ahead, layer.back):
        network.register_forward_hook(lambda *_: inside.append(torch.is_autocast_enabled("cuda")))
    torch.set_autocast_enabled("cuda", True)
    try:
        layer(torch.ones(1, 3, 8), torch.tensor([3]))
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert inside == [False, False]


def test_a_small_network_trains_on_one_thread_where_threads_spin(toy, tmp_path, monkeypatch):
    for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT"):
        monkeypatch.delenv(name, raising=False)
    step, threads, before = loop.Trainer.step, set(), torch.get_num_threads()
    monkeypatch.setattr(loop.Trainer, "step", lambda *all: threads.add(torch.get_num_threads()) or step(*all))
    torch.set_num_threads(2)
    try:
        signtok.train(toy, tmp_path, settings=BRIEF)
        assert (threads, torch.get_num_threads()) == ({1}, 2)
    finally:
        torch.set_num_threads(before)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the report of Linux's OpenMP")
def test_the_command_tells_threads_to_yield_before_torch_is_loaded():
    script = "import signtok.cli; signtok.cli.main(['cache', 'info']); import torch"
    assert "GOMP_SPINCOUNT = '3000'" in run_python(script, OMP_DISPLAY_ENV="verbose")[1]


FIRST_USE = """
import faulthandler, sys, time
from concurrent.futures import ThreadPoolExecutor
from signtok.runtime.compiled import load_openvino
from signtok.runtime.weights import network_path

def first_use(tensor):
    while time.monotonic() < start:  # So that all want the interpreter at once.
        pass
    return tensor.data.shape[-1]

network = load_openvino().Core().compile_model(network_path("hand_recrop"), "CPU")
tensors = [network.create_infer_request().get_input_tensor() for _ in range(8)]
faulthandler.dump_traceback_later(20, exit=True)
sys.setswitchinterval(1e-6)
start = time.monotonic() + 0.2
print(*set(ThreadPoolExecutor(8).map(first_use, tensors)))
"""


def test_threads_that_first_use_openvino_together_do_not_deadlock():
    assert run_python(FIRST_USE)[0] == "3"
