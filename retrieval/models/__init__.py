from retrieval.models.chunks import Chunk, Posting, StoredVector, TextCollection
from retrieval.models.documents import Document, DocumentStatus
from retrieval.models.keys import ApiKey
from retrieval.models.knowledge_bases import KnowledgeBase

__all__ = [
    "ApiKey",
    "Chunk",
    "Document",
    "DocumentStatus",
    "KnowledgeBase",
    "Posting",
    "StoredVector",
    "TextCollection",
]
