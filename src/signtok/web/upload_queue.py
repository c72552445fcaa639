"""Uploads are queued, translated one at a time, and deleted."""

import asyncio
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from signtok.api.models import Model
from signtok.core import SigntokError
from signtok.web import viewing
from signtok.web.uploads import remove_stale_uploads, upload_file

MAX_UPLOADS = 8  # That are arriving, waiting or being translated.
MAX_STALL_SECONDS = 30


async def chunks_of(request: Request, max_bytes: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"The upload is over the limit of {max_bytes / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    stream, size = request.stream(), 0
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), MAX_STALL_SECONDS):
            if (size := size + len(chunk)) > max_bytes:
                raise too_large
            yield chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The upload stopped before its end. Send it again.") from error


class UploadQueue:
    def __init__(self, model: Model, max_bytes: int) -> None:
        self.model, self.max_bytes = model, max_bytes
        self.stop_events: set[threading.Event] = set()  # One for each upload.
        self.worker = ThreadPoolExecutor(1)

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        remove_stale_uploads()
        self.worker.submit(viewing.warm_up)
        try:
            yield
        finally:
            # uvicorn has cancelled the requests, but would end the process before they have cleaned up.
            while self.stop_events:
                await asyncio.sleep(0.01)
            self.worker.shutdown()
            remove_stale_uploads()

    async def translate(self, request: Request, name: str) -> dict[str, Any]:
        if len(self.stop_events) >= MAX_UPLOADS:
            async for _ in chunks_of(request, self.max_bytes):
                pass  # A client that is cut off while it sends would never see the answer.
            raise HTTPException(503, "busy", {"Retry-After": "2"})
        self.stop_events.add(stop := threading.Event())
        try:
            with ExitStack() as stack:
                file, video = stack.enter_context(upload_file())
                async for chunk in chunks_of(request, self.max_bytes):
                    file.write(chunk)
                file.flush()
                job = self.worker.submit(viewing.view, self.model, video, name, stop)
                # A job that is told to stop reads on for a moment, so the file is the job's to delete.
                upload = stack.pop_all()
                job.add_done_callback(lambda _: upload.close())
            return await _result_while_connected(request, asyncio.wrap_future(job))
        except SigntokError as error:
            raise HTTPException(422, str(error).replace(str(video), name)) from error
        except asyncio.CancelledError as error:  # uvicorn would print a traceback.
            raise HTTPException(503, "The server was stopped. Start 'signtok serve' again.") from error
        finally:
            stop.set()
            self.stop_events.remove(stop)


async def _result_while_connected(request: Request, job: asyncio.Future[dict[str, Any]]) -> dict[str, Any]:
    try:
        while not (await asyncio.wait([job], timeout=0.2))[0]:
            if await request.is_disconnected():
                raise HTTPException(408, "Nobody waits for the answer.")
        return job.result()
    finally:
        job.cancel()
