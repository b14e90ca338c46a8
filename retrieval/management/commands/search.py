import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from retrieval.access import FULL_ACCESS
from retrieval.api.replies import HitSerializer
from retrieval.api.serializers import SearchRequestSerializer
from retrieval.management.base import EagleCommand, printable
from retrieval.search.service import search

PREVIEW_LENGTH = 300


class Command(EagleCommand):
    help = "Search the knowledge bases."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", nargs="+")
        parser.add_argument("--kb", help="search only this knowledge base")
        parser.add_argument("--top-k", type=int, help="how many passages to show")
        parser.add_argument("--json", action="store_true", help="print hits as /search gives them")

    def handle(self, *args: Any, **options: Any) -> None:
        form = SearchRequestSerializer(
            data={
                "query": " ".join(options["query"]),
                "kb_name": options["kb"],
                "top_k": options["top_k"],
            }
        )
        if not form.is_valid():
            raise CommandError("; ".join(f"{name}: {why[0]}" for name, why in form.errors.items()))
        self.load_milvus_client()
        results = search(form.to_request(FULL_ACCESS))
        for degradation in results.degraded:
            self.stderr.write(f"Results may be incomplete. {degradation.reason}.")
        if options["json"]:
            hits = [HitSerializer(hit).data for hit in results.hits]
            self.stdout.write(json.dumps(hits, ensure_ascii=False, indent=2))
            return
        for rank, hit in enumerate(results.hits, 1):
            chunk = hit.chunk
            pages = f", page {', '.join(map(str, chunk.page_nums))}" if chunk.page_nums else ""
            heading = f"{rank}. {printable(chunk.path)}{pages} ({hit.score:.2f})"
            self.stdout.write(self.style.SUCCESS(heading))
            self.stdout.write(f"   {printable(chunk.content)[:PREVIEW_LENGTH]}")
        if not results.hits:
            self.stdout.write("Nothing found.")
