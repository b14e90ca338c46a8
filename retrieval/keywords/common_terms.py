"""Spares a search of a large scope the words that most texts hold.

They are most of what it would read, and little of the score.
"""

from collections import Counter
from collections.abc import Set

from django.db.models.functions import Length

from retrieval.keywords.postings import ENTRY
from retrieval.models import Posting
from retrieval.scope import Scope

# In fewer chunks, reading every term takes less time than embedding the query beside it.
LARGE_SCOPE = 20_000
COMMON_SHARE = 0.5
SAMPLED_DOCUMENTS = 24
# A query of common words alone still has something to go by.
FEWEST_TERMS = 3


def without_common(terms: Set[str], scope: Scope) -> Set[str]:
    if len(terms) <= FEWEST_TERMS or scope.totals.chunk_count < LARGE_SCOPE:
        return terms
    shares = _shares_in_a_sample(terms, scope)
    rarest_first = sorted(terms, key=lambda term: (shares.get(term, 0), term))
    rare = {term for term in terms if shares.get(term, 0) < COMMON_SHARE}
    return rare.union(rarest_first[:FEWEST_TERMS])


def _shares_in_a_sample(terms: Set[str], scope: Scope) -> dict[str, float]:
    """Of chunks or of documents, whichever is less: one long document's subject is not common."""
    # Ids are random, so the lowest are a fair sample, and the same one each time.
    documents = scope.documents().filter(chunk_count__gt=0).order_by("id")
    sample = dict(documents.values_list("id", "chunk_count")[:SAMPLED_DOCUMENTS])
    rows = Posting.objects.filter(document__in=sample, term__in=terms)
    chunks, holders = Counter[str](), set()
    for term, document_id, size in rows.values_list("term", "document_id", Length("entries")):
        chunks[term] += size // ENTRY.itemsize
        holders.add((term, document_id))
    return {
        term: min(chunks[term] / sum(sample.values()), count / len(sample))
        for term, count in Counter(term for term, _ in holders).items()
    }
