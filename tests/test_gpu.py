"""What only a real CUDA GPU can show. Where there is one, all other tests train on it too."""

import numpy as np
import pytest
import torch
from made_up_signs import NAMES, rows_of
from support import QUICK, write_table
from torch.nn import functional

import signtok

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def uses_the_gpu(work):
    torch.cuda.reset_peak_memory_stats()
    return work(), torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()


@pytest.mark.parametrize("kind", ["transformer", "bahdanau", "luong"])
def test_a_model_trained_on_the_gpu_reads_the_same_on_the_cpu(toy, tmp_path, kind):
    settings, generator = QUICK | {"training.epochs": 80, "translator.kind": kind}, torch.cuda.get_rng_state()
    assert uses_the_gpu(lambda: signtok.train(toy, tmp_path, settings=settings))[1]
    assert torch.equal(torch.cuda.get_rng_state(), generator)
    on_gpu, on_cpu = (signtok.load(tmp_path, device=device).evaluate(toy) for device in ("cuda", "cpu"))
    assert on_gpu.exact >= 80
    assert on_gpu.translations == on_cpu.translations


@pytest.mark.parametrize("tokenizer", [{"kind": "cnn", "backbone": "resnet18"}, {"kind": "i3d"}])
@pytest.mark.parametrize("region", ["full", "dominant"])
def test_the_gpu_gives_the_tokens_that_the_cpu_gives(drawn_video, tmp_path, monkeypatch, tokenizer, region):
    def tokens_on(device):
        monkeypatch.setenv("SIGNTOK_CACHE", str(tmp_path / device))
        own = tokenizer | {"size": 64, "weights": "random", "region": region}
        tokens = signtok.tokenize(drawn_video, settings={"tokenizer": own, "training.device": device})
        return torch.from_numpy(np.array(tokens.values, np.float32))

    on_gpu, was_used = uses_the_gpu(lambda: tokens_on("cuda"))
    assert was_used
    on_cpu = tokens_on("cpu")
    shown = on_cpu.any(1)
    assert shown.any() and torch.equal(on_gpu.any(1), shown)
    assert functional.cosine_similarity(on_gpu, on_cpu)[shown].min() > 0.99


@pytest.mark.parametrize(
    "texts", [NAMES[:4] * 8, [f"{one} {other}" for one in NAMES[:4] for other in NAMES[4:8]] * 2]
)
def test_signs_alone_and_in_order_are_learned_and_added_to_on_the_gpu(tmp_path, texts):
    rows = rows_of(tmp_path, texts, split="train") + rows_of(tmp_path, texts, 100, split="dev")
    table, first = write_table(tmp_path / "c.csv", rows), tmp_path / "first"
    assert uses_the_gpu(lambda: signtok.train(table, first, settings={"training.members": 1}))[1]
    more = write_table(tmp_path / "more.csv", rows_of(tmp_path, ["jam"] * 3, 200, split="train"))
    signtok.train(more, tmp_path / "second", base=first)
    models = [signtok.load(tmp_path / "second", device=device) for device in ("cuda", "cpu")]
    on_gpu, on_cpu = (model.evaluate(table, "dev") for model in models)
    assert on_gpu.exact >= 90
    assert on_gpu.translations == on_cpu.translations
