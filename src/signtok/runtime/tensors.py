"""A network's weights in a file."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import save_model
from torch import nn

from signtok.core import SigntokError, atomic_write


def save_weights(network: nn.Module, path: Path, facts: str | None = None) -> None:
    """Into a folder of signtok's own. `facts` is kept in the file's header, under that name."""
    with atomic_write(path, overwrite=True) as scratch:
        try:
            save_model(network, str(scratch), {"facts": facts} if facts else None)
        except SafetensorError as error:
            raise SigntokError(
                f"Cannot write {path} ({error}). Make room, and run the same command."
            ) from error
        scratch.chmod(path.parent.stat().st_mode & 0o666)  # safetensors writes for the owner alone.
