import json
from dataclasses import dataclass

from django.utils.functional import cached_property
from rest_framework.utils.encoders import JSONEncoder


@dataclass(frozen=True)
class Event:
    """Encoded once, however many readers it goes to."""

    name: str
    data: object
    id: int | None = None

    @cached_property
    def server_sent(self) -> bytes:
        data = self.data if isinstance(self.data, str) else json.dumps(self.data, cls=JSONEncoder)
        id_line = "" if self.id is None else f"id: {self.id}\n"
        return f"{id_line}event: {self.name}\ndata: {data}\n\n".encode()

    @cached_property
    def frame(self) -> str:
        return json.dumps({"id": self.id, "event": self.name, "data": self.data}, cls=JSONEncoder)


class Heartbeat(Event):
    """A comment line, which keeps a link alive and which clients do not see."""

    def __init__(self) -> None:
        super().__init__("heartbeat", None)

    @cached_property
    def server_sent(self) -> bytes:
        return b": heartbeat\n\n"
