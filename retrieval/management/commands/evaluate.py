import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from retrieval.evaluation import Outcome, evaluate
from retrieval.management.base import EagleCommand, printable
from retrieval.search.request import MAX_TOP_K
from retrieval.wording import counted

HIT_RATE_DEPTHS = (1, 5)


class Command(EagleCommand):
    help = "Measure how well search answers your own questions, and list those that it misses."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kb", help="the knowledge base to search")
        parser.add_argument("questions", type=Path, help="JSON Lines; see docs/ranking.md")
        parser.add_argument("--top-k", type=int, default=10, help="how many hits count (10)")
        parser.add_argument("--json", action="store_true", help="print the figures and each rank")

    def handle(self, *args: Any, kb: str, questions: Path, top_k: int, **options: Any) -> None:
        if not 1 <= top_k <= MAX_TOP_K:
            raise CommandError(f"--top-k must be from 1 to {MAX_TOP_K}.")
        self.load_milvus_client()
        report = evaluate(kb_name=kb, path=questions, top_k=top_k)
        depths = [depth for depth in HIT_RATE_DEPTHS if depth < top_k] + [top_k]
        figures = {f"mrr@{top_k}": report.mean_reciprocal_rank}
        figures |= {f"hit@{depth}": report.hit_rate(depth) for depth in depths}
        if options["json"]:
            ranks = [{"line": each.line, "rank": each.rank} for each in report.outcomes]
            self.stdout.write(json.dumps({**figures, "questions": ranks}, indent=2))
        else:
            for miss in report.misses:
                self.stdout.write(f"Missed line {miss.line}: {printable(miss.question.question)}")
                self.stdout.write(f"   {printable(_explanation(miss))}")
            shown = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            self.stdout.write(f"{counted(len(report.outcomes), 'question')}: {shown}")
        if reasons := [each.degraded[0].reason for each in report.outcomes if each.degraded]:
            raise CommandError(
                f"The figures may be too low: search was degraded for "
                f"{counted(len(reasons), 'question')}. {reasons[0].rstrip('.')}."
            )


def _explanation(miss: Outcome) -> str:
    if miss.is_document_missing:
        return f"The knowledge base has no searchable document named {miss.question.document}."
    if miss.first is None:
        return "Nothing was found."
    pages = f", page {miss.first.pages[0]}" if miss.first.pages else ""
    return f"The first hit was in {miss.first.document}{pages}."
