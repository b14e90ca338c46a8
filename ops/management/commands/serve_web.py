import gc
import logging
import resource
import sys
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection
from django.utils.module_loading import import_string

from ops.alerts import stand_in
from retrieval.management.base import EagleCommand

logger = logging.getLogger(__name__)

# Each stream holds a socket, and on SQLite each kept thread two files. The usual limit is 1,024.
OPEN_FILES = 10_240


class Command(EagleCommand):
    help = "Run the web server, Daphne. `up` does this for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=settings.EAGLE.app.host)
        parser.add_argument("--port", type=int, default=settings.EAGLE.app.port)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from daphne.endpoints import build_endpoint_description_strings

        from ops.web_server import WebServer

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
        self.greet_the_database()
        if connection.vendor == "postgresql":
            # There are more threads for requests than PostgreSQL would allow connections.
            # Workers have no pool, because one does not survive a fork.
            connection.settings_dict["CONN_MAX_AGE"] = 0
            connection.settings_dict["OPTIONS"]["pool"] = {
                "min_size": 2,
                "max_size": 20,
                "timeout": 5,
                "reconnect_timeout": 5,
            }
        # Before the port opens, so that the first request is as fast as the rest.
        import_module(settings.ROOT_URLCONF)
        self.load_milvus_client()
        if settings.EAGLE.minio.endpoint:
            import_module("retrieval.stores.s3")
        application = import_string(settings.ASGI_APPLICATION)
        gc.freeze()
        # A search's threads hand over often, and each would wait 5 ms for the other.
        sys.setswitchinterval(0.001)
        stand_in.start()
        logger.info("The web server is starting on %s, port %s", host, port)
        endpoints = build_endpoint_description_strings(host=host, port=port)
        WebServer(
            application,
            endpoints=endpoints,
            server_name="eagle-rag",
            # Anyone can send this header, so it is believed only on the operator's word.
            proxy_forwarded_address_header=(
                "X-Forwarded-For" if settings.EAGLE.app.behind_https_proxy else None
            ),
        ).run()
