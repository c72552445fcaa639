"""Uploads wait their turn, are translated one at a time, and are deleted."""

import asyncio
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from signtok.api import viewing
from signtok.api.models import Model
from signtok.core.errors import SigntokError

PLACES = 8  # Uploads that are arriving, waiting or being translated.
STALL_SECONDS = 30


async def chunks_of(request: Request, most_bytes: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"The upload is over the limit of {most_bytes / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    stream, size = request.stream(), 0
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), STALL_SECONDS):
            if (size := size + len(chunk)) > most_bytes:
                raise too_large
            yield chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The upload stopped before its end. Send it again.") from error


class Desk:
    def __init__(self, model: Model, most_bytes: int) -> None:
        self.model, self.most_bytes, self.taken = model, most_bytes, 0
        self.worker = ThreadPoolExecutor(1)

    @asynccontextmanager
    async def opened(self, _app: object) -> AsyncIterator[None]:
        # Each upload has a folder of its own within this one, which also goes if the server is stopped.
        with tempfile.TemporaryDirectory(prefix="signtok-") as self.folder, self.worker:
            self.worker.submit(viewing.warm_up)
            yield

    async def translate(self, request: Request, name: str) -> dict[str, Any]:
        if self.taken >= PLACES:
            async for _ in chunks_of(request, self.most_bytes):
                pass  # A client that is cut off while it sends would never see the answer.
            raise HTTPException(503, "busy", {"Retry-After": "2"})
        self.taken += 1
        try:
            with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as own:
                video = Path(own, "upload")
                with video.open("wb") as file:
                    async for chunk in chunks_of(request, self.most_bytes):
                        file.write(chunk)
                return await self._view(request, video, name)
        finally:
            self.taken -= 1

    async def _view(self, request: Request, video: Path, name: str) -> dict[str, Any]:
        stop = threading.Event()
        job = asyncio.wrap_future(self.worker.submit(viewing.view, self.model, video, name, stop))
        try:
            while not (await asyncio.wait([job], timeout=0.5))[0]:
                if await request.is_disconnected():
                    raise HTTPException(408, "Nobody waits for the answer.")
            return job.result()
        except SigntokError as error:
            raise HTTPException(422, str(error).replace(str(video), name)) from error
        finally:
            stop.set()
            job.cancel()
