"""The vision server: OCR, and the embedding of pictures and of the queries for them."""

from collections.abc import Callable, Sequence
from functools import partial

from aiohttp import web

from retrieval.inference import serving
from retrieval.inference.errors import BadInput
from retrieval.inference.lanes import Priority
from retrieval.inference.lazy_model import LazyModel

MAX_BODY_BYTES = 128 * 2**20
# It loads in a moment, and no search waits for it.
OCR_IDLE_SECONDS = 30

_OCR = web.AppKey("ocr", LazyModel)
_RESIDENTS: web.AppKey[dict[str, LazyModel]] = web.AppKey("residents")
_GUESTS: web.AppKey[dict[str, LazyModel]] = web.AppKey("guests")
_NEW_GUEST: web.AppKey[Callable[[str], LazyModel]] = web.AppKey("new_guest")


def serve(
    *,
    models: Sequence[str],
    load_now: Sequence[str],
    host: str,
    port: int,
    api_key: str,
    device: str,
    instruction: str,
    idle_seconds: float | None,
) -> None:
    """Serve until SIGTERM or SIGINT. The port opens at once, and waits for no model."""
    serving.require_key_beyond_loopback(host, api_key)

    def embedder(name: str, idle_seconds: float | None) -> LazyModel:
        path = "retrieval.inference.visual.embedder:Embedder"
        options = {"name": name, "device": device, "instruction": instruction}
        return LazyModel(name, path, options, loads_at=Priority.QUERY, idle_seconds=idle_seconds)

    def new_guest(name: str) -> LazyModel:
        return embedder(name, idle_seconds or serving.GUEST_IDLE_SECONDS)

    app = serving.guarded_app(api_key=api_key, max_body_bytes=MAX_BODY_BYTES)
    app[_OCR] = LazyModel(
        "OCR",
        "retrieval.inference.ocr.reader:Reader",
        {},
        loads_at=Priority.INGEST,
        idle_seconds=OCR_IDLE_SECONDS,
    )
    app[_RESIDENTS] = {name: embedder(name, idle_seconds) for name in models}
    app[_GUESTS] = {}
    app[_NEW_GUEST] = new_guest
    app.add_routes(
        [
            web.get("/health", health),
            web.post("/ocr", ocr),
            web.post("/embeddings/{kind:image|text}", embedding),
        ]
    )
    if idle_seconds is None:
        app.on_startup.append(partial(_start_loading, load_now))
    app.on_shutdown.append(_close)
    serving.listen(app, host=host, port=port)


async def health(request: web.Request) -> web.Response:
    models = [{"name": model.name, "state": model.state} for model in _models(request.app)]
    return web.json_response({"models": models})


async def ocr(request: web.Request) -> web.Response:
    lines = await request.app[_OCR].call("read", await request.read(), Priority.INGEST)
    return web.json_response({"lines": [{"text": text, "box": box} for text, box in lines]})


async def embedding(request: web.Request) -> web.Response:
    if not (name := request.query.get("model")):
        raise BadInput("Name the model in the query string.")
    content, method = await request.read(), f"embed_{request.match_info['kind']}"
    vector = await _embedder(request.app, name).call(method, content, serving.priority_of(request))
    return web.json_response({"embedding": vector})


def _embedder(app: web.Application, name: str) -> LazyModel:
    if name in app[_RESIDENTS]:
        return app[_RESIDENTS][name]
    guests = app[_GUESTS]
    for gone in [name for name, guest in guests.items() if not guest.is_in_use]:
        del guests[gone]
    return guests.setdefault(name, app[_NEW_GUEST](name))


async def _start_loading(names: Sequence[str], app: web.Application) -> None:
    for name in app[_RESIDENTS].keys() & names:
        app[_RESIDENTS][name].start_loading()


async def _close(app: web.Application) -> None:
    for model in _models(app):
        model.close()


def _models(app: web.Application) -> list[LazyModel]:
    guests = [guest for guest in app[_GUESTS].values() if guest.is_in_use]
    return [app[_OCR], *app[_RESIDENTS].values(), *guests]
