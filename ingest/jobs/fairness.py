"""Places in a queue. Workers take the lowest rank, so each place is settled on arrival.

A stage goes just behind the last of its own lane. A lane with nothing waiting starts at the head,
so lanes interleave, and one KB's backlog never delays another's upload.
"""

from ingest.models import Stage

# A stage that gives way lets this many pass at most, so that it ends even under a steady backlog.
MOST_TO_LET_PASS = 32


def rank_on_arrival(queue: str, lane: str) -> int:
    ranks = Stage.objects.queued().filter(queue=queue).values_list("rank", flat=True)
    tail = ranks.filter(lane=lane).order_by("-rank").first()
    return (_head(queue) if tail is None else tail) + 1


def rank_on_giving_way(queue: str, lane: str) -> int:
    return min(rank_on_arrival(queue, lane), _head(queue) + MOST_TO_LET_PASS)


def _head(queue: str) -> int:
    ranks = Stage.objects.queued().filter(queue=queue).values_list("rank", flat=True)
    return ranks.order_by("rank").first() or 0
