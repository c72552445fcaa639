"""Tokens, for one input or a whole corpus."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from signtok.api.names import output_names
from signtok.config.reading import read_settings
from signtok.config.settings import Settings
from signtok.core import Clip, CorpusLike, atomic_write, check_outputs
from signtok.core.tokens import Tokens
from signtok.corpora import corpus_files, read_corpus
from signtok.corpora.inputs import InputLike, InputOptions, clip_of, clip_template
from signtok.parallel.cluster import on_cluster
from signtok.results import TokenizeResult
from signtok.runtime.weights import weights_folder
from signtok.store import Store
from signtok.tokenizers.registry import build_tokenizer, tokenizer_class
from signtok.tokenizers.runner import tokenize_clips


def tokenize(
    source: InputLike,
    *,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[InputOptions],
) -> Tokens:
    """The tokens of one video, folder of frames, source of keypoints or array; or, with `fps`, of RGB frames.

    An array of MediaPipe's points is taken as features, unless `layout` or the tokenizer asks for keypoints.
    """
    user_settings = read_settings(config, settings)
    kinds = filter(None, (one.reads or one.kind for one in user_settings.tokenizers))
    wants_keypoints = any("pose" in tokenizer_class(kind).columns for kind in kinds)
    return _tokenize([clip_of(source, clip_template(**options), wants_keypoints)], user_settings)[0]


def tokenize_corpus(
    corpus: CorpusLike,
    *,
    export: str | Path | None = None,
    overwrite: bool = False,
    ray: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> TokenizeResult:
    """Fill the store with every clip's tokens; with `export`, also write <id>.npy files there.

    `ray` is the address of a Ray cluster to do it on.
    """
    user_settings = read_settings(config, settings)
    clips = read_corpus(corpus, text_column=None)
    names = output_names(clips, [clip.id for clip in clips], "Give one another id.") if export else []
    files = [Path(export or "", f"{name}.npy") for name in names]
    check_outputs(files, corpus_files(corpus, clips), overwrite)
    with on_cluster(ray, Store().root, weights_folder()):
        tokens = _tokenize(clips, user_settings)
    for file, one in zip(files, tokens, strict=False):
        with atomic_write(file, overwrite=overwrite) as scratch:
            np.save(scratch, one.values)
    return TokenizeResult(
        clips=len(clips),
        tokens=sum(map(len, tokens)),
        spans={span.name: span.size for span in tokens[0].spans},
        no_signer=[clip.id for clip, one in zip(clips, tokens, strict=True) if not one.has_signer],
    )


def _tokenize(clips: Sequence[Clip], settings: Settings) -> list[Tokens]:
    tokenizer = build_tokenizer(settings.tokenizers, clips, settings.training.device)
    return tokenize_clips(tokenizer, clips)
