"""The routes."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, ValidationError
from starlette.types import ASGIApp

from signtok.api import viewing
from signtok.core.translation import Translation
from signtok.web.desk import Desk, chunks_of
from signtok.web.guard import guarded

EXPORT_BYTES = 2_000_000
Seconds = Annotated[float, Field(ge=0, lt=1e6)]


class Line(BaseModel):
    start: Seconds
    end: Seconds
    text: str
    unsure: bool = False


class Export(BaseModel):
    format: Literal["srt", "vtt", "eaf", "csv"]
    video: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]
    lines: list[Line]


def create_app(folder: str | Path, most_bytes: int) -> ASGIApp:
    desk = Desk(viewing.load_for_videos(folder), most_bytes)
    app = FastAPI(lifespan=desk.opened, openapi_url=None)  # Its pages of docs load scripts from other sites.

    @app.exception_handler(HTTPException)
    async def refuse(_request: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.get("/api/info")
    async def info() -> dict[str, Any]:
        return {
            "model": Path(folder).resolve().name,
            "max_bytes": most_bytes,
            "max_seconds": viewing.LONGEST_VIDEO,
        }

    @app.post("/api/translate")
    async def translate(request: Request, name: str = "upload") -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "Send the video itself as the body, as curl --data-binary does.")
        return JSONResponse(await desk.translate(request, name))

    @app.post("/api/export")
    async def export(request: Request) -> Response:
        try:
            asked = Export.model_validate_json(
                b"".join([chunk async for chunk in chunks_of(request, EXPORT_BYTES)])
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise HTTPException(
                422, f"{'.'.join(map(str, fault['loc'])) or 'The body'}: {fault['msg']}."
            ) from error
        lines = [Translation(input=asked.video, confidence=1.0, **line.model_dump()) for line in asked.lines]
        return Response(viewing.export(lines, asked.format, asked.video), media_type="text/plain")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return guarded(app)
