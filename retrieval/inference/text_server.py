"""The text model server's process."""

import ipaddress
import logging
from collections.abc import Sequence

from aiohttp import web
from joblib import cpu_count

from retrieval.inference.errors import ModelError
from retrieval.inference.lanes import Lane, Priority
from retrieval.inference.prepare import Runtime
from retrieval.inference.text_api import make_app
from retrieval.inference.text_model import TextModel

logger = logging.getLogger(__name__)

# Long enough for a query to finish. Ingestion is cut off, and its client tries again.
SHUTDOWN_GRACE_SECONDS = 0.25


def serve(
    *,
    models: Sequence[str],
    host: str,
    port: int,
    api_key: str = "",
    runtime: Runtime = "auto",
    device: str = "auto",
) -> None:
    """Serve until SIGTERM or SIGINT. The port opens only once every model is loaded and warm."""
    if not api_key and not _is_loopback(host):
        raise ModelError(f"Other machines can reach {host!r}. Set an API key, or use 127.0.0.1.")

    threads = cpu_count()  # unlike the standard library's, it respects a container's quota
    lanes = {priority: Lane(priority, threads=threads) for priority in Priority}
    loaded = [
        TextModel(name, runtime=runtime, device=device, lanes=lanes)
        for name in dict.fromkeys(models)
    ]
    for model in loaded:
        logger.info("Serving %s with %s on %d cores", model.name, model.runtime, threads)
    try:
        web.run_app(
            make_app(loaded, api_key=api_key),
            host=host,
            port=port,
            handler_cancellation=True,  # drops the work of a client that has hung up
            shutdown_timeout=SHUTDOWN_GRACE_SECONDS,
            access_log=None,
            print=None,
        )
    except OSError as error:
        raise ModelError(
            f"Cannot listen on {host}:{port} ({error}). Stop what uses it, or choose another port."
        ) from error
    finally:
        for lane in lanes.values():
            lane.close()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
