"""The text server's routes, in OpenAI's embeddings protocol."""

import base64
import hmac
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Annotated, Literal

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError, field_validator

from retrieval.inference.encoders.base import Floats
from retrieval.inference.lanes import Priority
from retrieval.inference.text_model import TextModel

logger = logging.getLogger(__name__)

MAX_TEXTS = 2048
MAX_BODY_BYTES = 16 * 1024 * 1024

_MODELS: web.AppKey[Mapping[str, TextModel]] = web.AppKey("models")
_API_KEY = web.AppKey("api_key", str)


class EmbeddingsRequest(BaseModel):
    model: str
    input: list[Annotated[str, Field(min_length=1)]] = Field(
        min_length=1, max_length=MAX_TEXTS, fail_fast=True
    )
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None

    @field_validator("input", mode="before")
    @classmethod
    def wrap_single_text(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value


def make_app(models: Sequence[TextModel], *, api_key: str) -> web.Application:
    app = web.Application(middlewares=[_shape_errors, _require_key], client_max_size=MAX_BODY_BYTES)
    app[_MODELS] = {model.name: model for model in models}
    app[_API_KEY] = api_key
    app.add_routes([web.get("/health", health), web.post("/v1/embeddings", embeddings)])
    return app


async def health(request: web.Request) -> web.Response:
    descriptions = [
        {
            "name": model.name,
            "dimension": model.dimension,
            "runtime": model.runtime,
            "max_tokens": model.max_tokens,
        }
        for model in request.app[_MODELS].values()
    ]
    return web.json_response({"models": descriptions})


async def embeddings(request: web.Request) -> web.Response:
    try:
        body = EmbeddingsRequest.model_validate_json(await request.read())
    except ValidationError as error:
        problem = error.errors()[0]
        param = ".".join(map(str, problem["loc"])) or None
        return _error(HTTPStatus.BAD_REQUEST, f"{param or 'body'}: {problem['msg']}", param=param)

    models = request.app[_MODELS]
    if (model := models.get(body.model)) is None:
        message = f"The model {body.model!r} is not served here. Choose from: {', '.join(models)}."
        return _error(HTTPStatus.NOT_FOUND, message, param="model", code="model_not_found")
    if body.dimensions not in (None, model.dimension):
        message = f"This model's vectors have {model.dimension} dimensions."
        return _error(HTTPStatus.BAD_REQUEST, message, param="dimensions")

    is_query = request.headers.get("X-Priority") == Priority.QUERY.value
    result = await model.embed(body.input, Priority.QUERY if is_query else Priority.INGEST)
    data = [
        {"object": "embedding", "index": index, "embedding": _encode(vector, body.encoding_format)}
        for index, vector in enumerate(result.vectors)
    ]
    usage = {"prompt_tokens": result.token_count, "total_tokens": result.token_count}
    return web.json_response({"object": "list", "model": model.name, "data": data, "usage": usage})


def _encode(vector: Floats, encoding_format: str | None) -> str | list[float]:
    if encoding_format == "base64":
        return base64.b64encode(vector.astype("<f4").tobytes()).decode()
    numbers: list[float] = vector.tolist()
    return numbers


@web.middleware
async def _require_key(request: web.Request, handler: Handler) -> web.StreamResponse:
    if api_key := request.app[_API_KEY]:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(offered, f"Bearer {api_key}".encode()):
            message = "Send the server's key as 'Authorization: Bearer <key>'."
            return _error(HTTPStatus.UNAUTHORIZED, message, code="invalid_api_key")
    return await handler(request)


@web.middleware
async def _shape_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        return _error(error.status, error.text or error.reason)
    except Exception:
        logger.exception("Failed to answer %s %s", request.method, request.path)
        return _error(HTTPStatus.INTERNAL_SERVER_ERROR, "The model failed. See the server's log.")


def _error(
    status: int, message: str, *, param: str | None = None, code: str | None = None
) -> web.Response:
    kind = "invalid_request_error" if status < HTTPStatus.INTERNAL_SERVER_ERROR else "server_error"
    error = {"message": message, "type": kind, "param": param, "code": code}
    return web.json_response({"error": error}, status=status)
