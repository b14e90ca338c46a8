"""Loaded by `manage.py serve_web`, which has set Django up."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.urls import path, re_path

from ops.streams.consumers import LogConsumer
from ops.streams.server_sent import StreamingHandler

sockets = [path("admin/logs", LogConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())]

application = ProtocolTypeRouter({"http": StreamingHandler(), "websocket": URLRouter(sockets)})
