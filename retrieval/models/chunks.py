import hashlib
from typing import Self

from django.db import models

from retrieval.models.documents import Document, DocumentQuerySet
from retrieval.models.knowledge_bases import KnowledgeBase

CHUNK_ID_LIMIT = 2**63 - 1


class ChunkQuerySet(models.QuerySet["Chunk"]):
    def starting_at(self, position: int) -> Self:
        return self.filter(position__gte=position).order_by("position")

    def indexed(self) -> Self:
        """Those that Milvus ought to hold."""
        return self.filter(
            document__deleted_at=None, position__lt=models.F("document__indexed_count")
        )


class Chunk(models.Model):
    class Kind(models.TextChoices):
        TEXT = "text"
        TABLE = "table"

    id = models.BigIntegerField(primary_key=True)
    document = models.ForeignKey(Document, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    headings = models.JSONField(default=list)
    content = models.TextField()
    page_nums = models.JSONField(default=list)
    boxes = models.JSONField(default=list)
    # Indexed to tell whether any chunk still needs a stored vector.
    text_hash = models.CharField(max_length=32, db_index=True)

    objects = ChunkQuerySet.as_manager()

    class Meta:
        db_table = "chunk"
        constraints = [
            models.UniqueConstraint(fields=["document", "position"], name="one_chunk_per_position")
        ]

    def __str__(self) -> str:
        return f"{self.id:016x}"

    def identify(self) -> Self:
        """Derive the id from the place and the text, so that writing it again changes nothing."""
        self.text_hash = hashlib.sha256(self.indexed_text.encode()).hexdigest()[:32]
        digest = hashlib.sha256(f"{self.document_id}:{self.position}:{self.text_hash}".encode())
        self.id = int.from_bytes(digest.digest()[:8]) % CHUNK_ID_LIMIT
        return self

    @property
    def indexed_text(self) -> str:
        """The content with its context, since a passage often does not name its own subject."""
        context = [heading for heading in self.headings if heading not in self.content]
        return "\n".join([self.document.title, *context, self.content])

    @property
    def path(self) -> str:
        return "/".join([self.document.name, *self.headings])

    @property
    def level(self) -> int:
        return len(self.headings)

    @property
    def section_id(self) -> str:
        return "sec_" + hashlib.sha1(f"{self.document_id}:{self.path}".encode()).hexdigest()[:16]


class Posting(models.Model):
    """Where one term stands in one batch of a document's chunks; see `retrieval.keywords`."""

    kb = models.ForeignKey(KnowledgeBase, models.DO_NOTHING, db_index=False, db_constraint=False)
    term = models.CharField(max_length=64)
    document = models.ForeignKey(Document, models.CASCADE, related_name="postings", db_index=False)
    entries = models.BinaryField()

    class Meta:
        db_table = "posting"
        # A search of whole KBs; and one of a few documents, or their removal.
        indexes = [models.Index(fields=["kb", "term"]), models.Index(fields=["document", "term"])]

    def __str__(self) -> str:
        return self.term


class StoredVector(models.Model):
    """The checkpoint of a retry, the saving on repeated text, and what Milvus is refilled from."""

    model = models.CharField(max_length=255)
    text_hash = models.CharField(max_length=32)
    vector = models.BinaryField(help_text="Little-endian float32 values.")

    class Meta:
        db_table = "stored_vector"
        constraints = [
            models.UniqueConstraint(fields=["text_hash", "model"], name="one_vector_per_text")
        ]

    def __str__(self) -> str:
        return self.text_hash


class TextCollection(models.Model):
    """The Milvus collection that holds one model's vectors; two models never share one."""

    model = models.CharField(max_length=255, unique=True)
    name = models.CharField(max_length=255, unique=True)
    dimension = models.PositiveIntegerField()
    incomplete = models.BooleanField(
        default=False, help_text="Milvus is known to lack vectors that SQL has."
    )

    class Meta:
        db_table = "text_collection"

    def __str__(self) -> str:
        return self.name

    @property
    def documents(self) -> DocumentQuerySet:
        return Document.objects.filter(kb__text_model=self.model)

    @property
    def chunks(self) -> ChunkQuerySet:
        return Chunk.objects.filter(document__kb__text_model=self.model)

    def mark(self, *, incomplete: bool) -> None:
        self.incomplete = incomplete
        self.save(update_fields=["incomplete"])
