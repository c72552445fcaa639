"""The routes."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from pydantic import BaseModel, Field, ValidationError
from starlette.types import ASGIApp

from signtok.core.translation import Translation
from signtok.subtitles.write import TimedFormat, is_label
from signtok.web import viewing
from signtok.web.guard import guarded
from signtok.web.upload_queue import UploadQueue, chunks_of

MAX_EXPORT_BYTES = 2_000_000
PAGE = Path(__file__).with_name("page")
# Python's own table follows the Windows registry, where a script may be plain text. Browsers refuse that.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
Seconds = Annotated[float, Field(ge=0, lt=1e6)]


class Line(BaseModel):
    start: Seconds
    end: Seconds
    text: str
    unsure: bool = False


class Export(BaseModel):
    format: Literal[TimedFormat, "csv"]
    video: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]
    lines: list[Line]


def create_app(folder: str | Path, max_bytes: int) -> ASGIApp:
    queue = UploadQueue(viewing.load_for_videos(folder), max_bytes)
    app = FastAPI(lifespan=queue.lifespan, openapi_url=None)  # Its docs pages load other sites' scripts.

    @app.exception_handler(HTTPException)
    async def error_response(_request: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.get("/api/info")
    async def info() -> dict[str, Any]:
        name = Path(folder).resolve().name
        return {"model": name, "max_bytes": max_bytes, "max_seconds": viewing.MAX_VIDEO_SECONDS}

    @app.post("/api/translate")
    async def translate(request: Request, name: str = "upload") -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "Send the video itself as the body, as curl --data-binary does.")
        return JSONResponse(await queue.translate(request, name))

    @app.post("/api/export")
    async def export(request: Request) -> Response:
        raw = b"".join([chunk async for chunk in chunks_of(request, MAX_EXPORT_BYTES)])
        try:
            body = Export.model_validate_json(raw)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "The body"
            raise HTTPException(422, f"{field}: {first['msg']}.") from error
        lines = [Translation(input=body.video, confidence=1.0, **line.model_dump()) for line in body.lines]
        left_out = sum(not is_label(line) for line in lines) if body.format == "csv" else 0
        headers = {"Signtok-Left-Out": str(left_out)}
        if body.format == "csv" and left_out == len(lines):
            raise HTTPException(
                422, "No line can be a corpus row. Confirm or correct the unsure lines first.", headers
            )
        return Response(viewing.export(lines, body.format, body.video), 200, headers, "text/plain")

    files = {path.name: path for path in PAGE.iterdir() if path.suffix in MEDIA_TYPES}

    @app.api_route("/", methods=["GET", "HEAD"])
    @app.api_route("/{name}", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            raise HTTPException(404, "There is no such page.")
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix])

    return guarded(app)
