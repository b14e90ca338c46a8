from typing import Any

from django.core.management.base import CommandParser

from retrieval import access
from retrieval.management.base import EagleCommand


class Command(EagleCommand):
    help = "Make an API key and print it. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="what the key is for")

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        self.stdout.write(access.create_key(name=name))
