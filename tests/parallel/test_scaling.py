"""Several processes and several machines, all on loopback."""

import json
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file
from support import QUICK

import signtok
from signtok.corpora import read_corpus
from signtok.parallel.workers import map_clips
from signtok.store import Store
from signtok.trainer.loop import saved_status

# Adam's first steps and bfloat16 both magnify rounding, which would hide a real difference.
EXACT = QUICK | {"training.precision": "float32", "training.optimizer": "sgd", "training.steps": 18}


def torchrun(*arguments, **variables):
    launch = ["--nproc-per-node", "2", "--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, "--local-addr", "127.0.0.1"]
    return subprocess.Popen(
        [*command, "-m", "signtok", *map(str, arguments), "--json"],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def options(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def losses(model):
    return [point["loss"] for point in json.loads((model / "curves.json").read_bytes())[0]]


def test_two_processes_resume_and_match_one_with_twice_the_batch(toy, tmp_path):
    # 100 clips in batches of 8 leave one process without a batch at the end of each epoch.
    settings = EXACT | {"training.steps": 150}
    command = "train", toy, "-o", tmp_path / "two", *options(settings | {"training.batch_clips": 8})
    checkpoint = tmp_path / "two/signtok-checkpoints/0.checkpoint.safetensors"
    with torchrun(*command, SIGNTOK_CHECKPOINT_SECONDS="0") as first:
        while first.poll() is None and saved_status(checkpoint).step < 3:
            time.sleep(0.02)
        first.terminate()
    with torchrun(*command) as second:
        assert 3 <= json.loads(second.stdout.read())["resumed_from_step"] < 150
    assert second.returncode == 0

    signtok.train(toy, tmp_path / "one", settings=settings | {"training.batch_clips": 16})
    assert losses(tmp_path / "two") == pytest.approx(losses(tmp_path / "one"), rel=1e-4)
    assert losses(tmp_path / "one")[-1] < 0.8 * losses(tmp_path / "one")[0]
    one, two = (load_file(tmp_path / run / "weights.safetensors") for run in ("one", "two"))
    assert max(np.abs(one[name] - two[name]).max() for name in one) < 1e-4


@pytest.fixture
def two_nodes(monkeypatch):
    # No reports, loopback only, and workers that other tests cannot starve.
    for name in ("USAGE_STATS_ENABLED", "ENABLE_WINDOWS_OR_OSX_CLUSTER", "worker_niceness"):
        monkeypatch.setenv(f"RAY_{name}", "0")
    from ray.cluster_utils import Cluster

    small = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    alert = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    head = small | {"include_dashboard": False, "_system_config": alert}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        yield cluster, cluster.add_node(**small)
    finally:
        cluster.shutdown()


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="Ray has no build for this Python")
def test_a_cluster_survives_a_lost_node_and_gives_the_local_tokens(
    two_nodes, drawn, toy, tmp_path, monkeypatch
):
    cluster, second = two_nodes
    signtok.tokenize_corpus(drawn, export=tmp_path / "local")
    monkeypatch.setenv("SIGNTOK_CACHE", str(tmp_path / "shared"))
    done_at_loss = []

    def lose_a_node():
        deadline = time.monotonic() + 120
        while Store().info()["tokens"] < 3 and time.monotonic() < deadline:
            time.sleep(0.02)
        done_at_loss.append(Store().info()["tokens"])
        cluster.remove_node(second, allow_graceful=False)

    (killer := threading.Thread(target=lose_a_node)).start()
    signtok.tokenize_corpus(drawn, export=tmp_path / "cluster", ray=cluster.address)
    killer.join()
    assert 3 <= done_at_loss[0] < 15
    for clip in read_corpus(drawn):
        assert np.array_equal(*(np.load(tmp_path / run / f"{clip.id}.npy") for run in ("local", "cluster")))

    (tmp_path / "r.yaml").write_text(yaml.safe_dump({"rows": [{"name": "A", "settings": EXACT}]}))
    summary = signtok.grid(tmp_path / "r.yaml", toy, tmp_path / "grid", ray=cluster.address)
    assert summary["rows"][0]["status"] == "done"


def test_work_for_a_gpu_stays_in_this_process_and_follows_the_workers(drawn, tmp_path):
    def first(clip):
        (tmp_path / clip.id).write_text(str(os.getpid()))

    def work(clip):
        return clip.id, int((tmp_path / clip.id).read_text()), os.getpid()

    clips = read_corpus(drawn)[:4]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGNTOK_WORKERS", "2")
        names, trackers, networks = zip(*map_clips(work, clips, [100] * 4, "Test", first), strict=True)
    assert list(names) == [clip.id for clip in clips]
    assert set(networks) == {os.getpid()}
    assert os.getpid() not in trackers
