"""An API on FastAPI, which writes its document and frames its streams. `python server.py DIR` serves it on loopback."""

import asyncio
import json
import socket
import sys
from collections.abc import AsyncIterable
from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import RedirectResponse, StreamingResponse
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse
from hypercorn.asyncio import serve
from hypercorn.config import Config
from pydantic import BaseModel

app = FastAPI(title="Served", generate_unique_id_function=lambda route: route.name)
BINARY = {"content": {"application/octet-stream": {}}}
issued = 0
turn = asyncio.Event()


class Row(BaseModel):
    id: int


class Page(BaseModel):
    rows: list[Row]
    next: str | None


class Echo(BaseModel):
    http_version: str
    headers: dict[str, str]
    padding: str = "." * 5000


def rows(start):
    return [Row(id=id) for id in range(start, min(start + 10, 25))]


@app.get("/events", response_class=EventSourceResponse)
async def watch() -> AsyncIterable[Row]:
    yield Row(id=1)
    await turn.wait()
    turn.clear()
    yield Row(id=2)


# An EventSourceResponse ends cleanly even when its generator fails, and this one drops the connection.
@app.get("/cut", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def cut():
    async def pieces():
        yield "data: one\n\n"
        await turn.wait()
        turn.clear()
        raise RuntimeError("cut on purpose")

    return StreamingResponse(pieces(), media_type="text/event-stream")


@app.post("/turn", status_code=204)
async def go_on():
    turn.set()


@app.get("/lines")
async def lines() -> AsyncIterable[Row]:
    for row in rows(0):
        yield row


@app.get("/cursor")
async def by_cursor(after: str = "0") -> Page:
    return Page(rows=rows(int(after)), next=str(int(after) + 10) if int(after) < 20 else None)


@app.get("/page")
async def by_page(page: int = 1) -> list[Row]:
    return rows(page * 10 - 10)


@app.get("/offset")
async def by_offset(offset: int = 0) -> list[Row]:
    return rows(offset)


@app.get("/link")
async def by_link(request: Request, response: Response, start: int = 0) -> list[Row]:
    if start < 20:
        response.headers["link"] = f'<{request.url.include_query_params(start=start + 10)}>; rel="next"'
    return rows(start)


@app.post("/token")
async def issue() -> str:
    global issued
    issued += 1
    return f"token-{issued}"


@app.get("/private", status_code=204)
async def private(given=Depends(HTTPBearer())):
    if given.credentials != "token-2":
        raise HTTPException(401)


@app.get("/moved", response_model=Echo, dependencies=[Depends(HTTPBearer())])
async def moved(to: str):
    return RedirectResponse(to)


@app.get("/echo")
async def echo(request: Request) -> Echo:
    return Echo(http_version=request.scope["http_version"], headers=dict(request.headers))


@app.get("/file", response_class=StreamingResponse, responses={200: BINARY})
async def download(mebibytes: int):
    async def pieces():
        for _ in range(mebibytes):
            yield b"\7" * (1 << 20)

    return StreamingResponse(pieces(), media_type="application/octet-stream")


@app.put("/file", openapi_extra={"requestBody": {"required": True, **BINARY}})
async def upload(request: Request) -> int:
    return sum([piece.count(7) async for piece in request.stream()])


async def compressing(scope, receive, send):
    await (GZipMiddleware(app) if scope.get("path") == "/echo" else app)(scope, receive, send)


folder = Path(sys.argv[1])
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
ports = " ".join(str(it.getsockname()[1]) for it in sockets)
config = Config()
*config.insecure_bind, secure = [f"fd://{it.detach()}" for it in sockets]
config.bind, config.certfile, config.keyfile = [secure], str(folder / "cert.pem"), str(folder / "key.pem")
(folder / "openapi.json").write_text(json.dumps(app.openapi()))
(folder / "ports").write_text(ports)
asyncio.run(serve(compressing, config))
