import hashlib
import uuid
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Self

from django.db import models

from retrieval.models.knowledge_bases import KnowledgeBase


class DocumentStatus(models.TextChoices):
    PENDING = "pending"
    INDEXING = "indexing"
    READY = "ready"
    FAILED = "failed"


HIDDEN = (
    models.Q(deleted_at__isnull=False)
    | models.Q(status=DocumentStatus.FAILED.value)
    | models.Q(is_staged=True)
)


class DocumentQuerySet(models.QuerySet["Document"]):
    def live(self) -> Self:
        return self.filter(deleted_at=None)

    def searchable(self) -> Self:
        return self.live().filter(is_staged=False).exclude(status=DocumentStatus.FAILED)

    def withdrawn(self) -> Self:
        """Those that the indexes may still hold, but that no search may return."""
        return self.filter(HIDDEN, models.Q(chunk_count__gt=0) | models.Q(image_count__gt=0))


class Document(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kb = models.ForeignKey(
        KnowledgeBase,
        models.PROTECT,
        related_name="documents",
        db_index=False,
        verbose_name="knowledge base",
    )
    name = models.CharField(max_length=255)
    source_type = models.CharField(max_length=32, default="other")
    source_url = models.TextField(blank=True)
    # Blank for a web address, which may give other bytes each time and so is never a duplicate.
    sha256 = models.CharField(max_length=64, blank=True)
    size_bytes = models.BigIntegerField(null=True, help_text="Null until it is downloaded.")
    format = models.CharField(max_length=16, blank=True, help_text="As its content shows.")
    page_count = models.PositiveIntegerField(null=True, help_text="Known once they are drawn.")
    # Opens the original; wiped as soon as it is parsed or its job ends.
    password = models.CharField(max_length=256, blank=True, editable=False)
    pipeline = models.CharField(max_length=64, default="pending")
    status = models.CharField(max_length=16, choices=DocumentStatus, default=DocumentStatus.PENDING)
    figures_status = models.CharField(
        max_length=16, choices=DocumentStatus, blank=True, help_text="Blank if it has none."
    )
    is_staged = models.BooleanField(default=False, help_text="Hidden until it replaces another.")
    is_pinned = models.BooleanField(default=True, help_text="It stays when its external ids go.")
    chunk_count = models.PositiveIntegerField(default=0)
    # Chunks reach Milvus in reading order, so this count also says which ones are there.
    indexed_count = models.PositiveIntegerField(default=0)
    image_count = models.PositiveIntegerField(default=0)
    term_count = models.PositiveBigIntegerField(default=0)
    metadata = models.JSONField(default=dict, blank=True, help_text="The user's own.")
    extra = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    deleted_at = models.DateTimeField(null=True, editable=False)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        db_table = "document"
        constraints = [
            # The dedup claim. Deleting a document gives it up at once.
            models.UniqueConstraint(
                fields=["kb", "sha256"],
                condition=models.Q(deleted_at=None) & ~models.Q(sha256=""),
                name="one_live_document_per_content",
            )
        ]
        indexes = [
            # Lists, last updated first.
            models.Index(fields=["updated_at"]),
            # What every search has to leave out.
            models.Index(fields=["kb"], condition=HIDDEN, name="document_withdrawn"),
            # A rebuild's walk through a KB.
            models.Index(fields=["kb", "id"]),
            # A KB's totals and keyword statistics, read from the index alone.
            models.Index(
                fields=[
                    "kb",
                    "deleted_at",
                    "status",
                    "is_staged",
                    "chunk_count",
                    "term_count",
                    "indexed_count",
                    "image_count",
                ],
                name="document_totals",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_searchable(self) -> bool:
        return not (self.deleted_at or self.is_staged or self.status == DocumentStatus.FAILED)

    @property
    def is_hybrid(self) -> bool:
        return "," in self.pipeline

    @property
    def has_pages(self) -> bool:
        return self.format in ("pdf", "image")

    @property
    def file_name(self) -> str:
        """The name whose suffix tells one kind of plain text from another."""
        return str(self.extra.get("file_name") or self.name)

    @property
    def storage_key(self) -> str:
        # Made from our own id alone: a user's file name never becomes a path.
        return f"originals/{self.id.hex[:2]}/{self.id}"

    @property
    def derived_folder(self) -> str:
        """Holds what is made from the original, such as its pictures."""
        return f"derived/{self.id.hex[:2]}/{self.id}"

    def derived_key(self, name: str) -> str:
        return f"{self.derived_folder}/{name}"

    def path_of(self, headings: Sequence[str]) -> str:
        return "/".join([self.name, *headings])

    def section_id_of(self, headings: Sequence[str]) -> str:
        digest = hashlib.sha1(f"{self.id}:{self.path_of(headings)}".encode())
        return f"sec_{digest.hexdigest()[:16]}"

    @property
    def title(self) -> str:
        return title_of(self.name)


@lru_cache(maxsize=4096)
def title_of(name: str) -> str:
    return PurePosixPath(name).stem.replace("_", " ")
