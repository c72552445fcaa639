"""Which part of a clip each word came from."""

import itertools
from typing import NamedTuple

import numpy as np
import torch

from signtok.core.tokens import Tokens
from signtok.model.ensemble import Ensemble

MAX_WORDS = 60  # Each costs a backward pass.


class WordSource(NamedTuple):
    text: str
    weights: np.ndarray  # (time,), from 0 to 1.


def word_sources(ensemble: Ensemble, tokens: Tokens, text: str) -> list[WordSource]:
    """How strongly each word's odds depend on each token of the clip, by the first member's gradient.

    Attention and CTC would be quicker, but an encoder moves what it saw to where the decoder wants it.
    A lone word that was spelled is split into its characters.
    """
    vocabulary, member = ensemble.vocabulary, ensemble.members[0].eval()
    units = vocabulary.encode(text)
    words = list(text) if vocabulary.unit == "char" and " " not in text else text.split()
    if not units or len(words) > MAX_WORDS:
        return []
    batch = ensemble.collate([tokens])
    embedded = member.encoder.embed(batch).detach().requires_grad_()
    with torch.backends.cudnn.flags(enabled=False):  # Its recurrent layers have no gradient outside training.
        memory = member.encoder(batch, embedded)
    sentence = torch.tensor([vocabulary.special.start, *units], device=member.device)
    inputs, chosen = sentence[None, :-1], sentence[1:, None]
    scores = member.decoder(memory, inputs, torch.ones_like(inputs, dtype=torch.bool))
    odds = scores.gather(1, chosen)[:, 0] - scores.scatter(1, chosen, -torch.inf).logsumexp(dim=1)

    # A unit belongs to the word in which its last character lies.
    spelled = [len(vocabulary.decode(units[: at + 1]).replace(" ", "")) for at in range(len(units))]
    owners = np.searchsorted(list(itertools.accumulate(map(len, words))), spelled)
    found = []
    for number, word in enumerate(words):
        (gradient,) = torch.autograd.grad(odds[owners == number].sum(), embedded, retain_graph=True)
        weights = gradient[0].square().sum(dim=1).cpu().numpy()
        found.append(WordSource(word, weights / max(weights.max(), 1e-30)))
    return found
