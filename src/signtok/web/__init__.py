"""A page on this machine that translates videos, and the JSON endpoint behind it."""

import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from signtok.core import SigntokError, log

HOST = "127.0.0.1"


def serve(model: str | Path, *, port: int = 8765, max_mb: float = 200) -> None:
    """Run until interrupted. Port 0 takes any free one."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SigntokError("The page needs the 'web' extra. In signtok's folder, run: pip install '.[web]'")
    if not 0 < max_mb < 1e6:
        raise SigntokError(f"--max-mb is {max_mb:g}. Give the largest upload in megabytes, above 0.")
    import uvicorn

    from signtok.web.app import create_app

    app = create_app(model, round(max_mb * 1e6))
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise SigntokError(f"Cannot listen on port {port} ({error}). Give another --port.") from error
    with listener, _hangup_as_termination():
        log.info("Open http://%s:%d in a browser. Ctrl-C stops the server.", *listener.getsockname())
        # uvicorn's own logging setup would close every handler of the calling program.
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        try:
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            log.info("Stopped.")


@contextmanager
def _hangup_as_termination() -> Iterator[None]:
    """uvicorn stops in good order on SIGTERM, but not when its terminal is closed."""
    if (
        sys.platform == "win32"
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGHUP) != signal.SIG_DFL  # As under nohup.
    ):
        yield
        return
    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
