"""The `signtok` command."""

import io
import os
import sys
from collections.abc import Sequence

from signtok.cli import check, commands, grid, handshapes  # noqa: F401 (each adds its commands to the app)
from signtok.cli.options import app
from signtok.core import SigntokError
from signtok.core.process import claim_process, thread_variables


def main(arguments: Sequence[str] | None = None) -> None:
    claim_process()
    if "torch" not in sys.modules:  # Afterwards it is too late.
        os.environ.update(thread_variables())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # Not every locale has every letter.
    try:
        app(arguments)
    except SigntokError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # The reader, such as `head`, has left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        reason = error.strerror or error
        sys.exit(f"Error: {place}{reason}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
