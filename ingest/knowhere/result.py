"""The zip that a finished job gives. It is read in place, and nothing is unpacked to disk."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError, model_validator

from ingest.knowhere.errors import JobBroke, JobRejected

T = TypeVar("T")

MAX_RESULT_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 256 * 2**20


class _Record(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def null_means_absent(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class Link(_Record):
    target: str = ""


class Metadata(_Record):
    summary: str = ""
    document_top_summary: str = ""
    keywords: list[str] = []
    page_nums: list[int] = []
    connect_to: list[Link | str] = []
    file_path: str = ""


class Chunk(_Record):
    chunk_id: str = ""
    type: str = "text"
    content: str = ""
    path: str = ""
    file_path: str = ""
    metadata: Metadata = Metadata()

    @property
    def asset(self) -> str:
        return self.file_path or self.metadata.file_path or self.path

    @property
    def links(self) -> tuple[str, ...]:
        targets = (getattr(link, "target", link) for link in self.metadata.connect_to)
        return tuple(dict.fromkeys(str(target) for target in targets if target))

    @property
    def pages(self) -> tuple[int, ...]:
        return tuple(sorted({page for page in self.metadata.page_nums if page > 0}))


class Section(_Record):
    title: str = ""
    summary: str = ""
    children: list["Section"] = []


class Navigation(_Record):
    top_summary: str = ""
    sections: list[Section] = []


class _Manifest(_Record):
    source_file_name: str = ""


def _unwrapped(data: Any) -> Any:
    return data.get("chunks") if isinstance(data, dict) else data


class Result:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._sizes = {member.filename: member.file_size for member in archive.infolist()}
        if sum(self._sizes.values()) > MAX_RESULT_BYTES:
            raise too_large()
        self.file_name = self._json("manifest.json", TypeAdapter(_Manifest)).source_file_name

    def chunks(self) -> list[Chunk]:
        shape = Annotated[list[Chunk], BeforeValidator(_unwrapped)]
        return self._json("chunks.json", TypeAdapter[list[Chunk]](shape))

    def navigation(self) -> Navigation:
        if "doc_nav.json" not in self._sizes:
            return Navigation()
        return self._json("doc_nav.json", TypeAdapter(Navigation))

    def read(self, name: str) -> bytes:
        """Give a member, or nothing if there is none."""
        if name not in self._sizes:
            return b""
        if self._sizes[name] > MAX_MEMBER_BYTES:
            raise too_large()
        with self._archive.open(name) as member:
            # Without a size, a member that lies about its own is inflated before it is cut.
            return member.read(self._sizes[name])

    def _json(self, name: str, shape: TypeAdapter[T]) -> T:
        try:
            return shape.validate_json(self.read(name))
        except ValidationError:
            raise _damaged(f"{name} is missing or malformed") from None


@contextmanager
def open_result(path: Path) -> Iterator[Result]:
    try:
        with ZipFile(path) as archive:
            yield Result(archive)
    except (BadZipFile, EOFError, zlib.error) as error:
        raise _damaged("it is not a sound zip") from error


def too_large() -> JobRejected:
    return JobRejected(
        "archive_too_large",
        f"Knowhere's result is over {MAX_RESULT_BYTES // 2**20:,} MiB, or a file in it over "
        f"{MAX_MEMBER_BYTES // 2**20:,} MiB. Split the document, and upload the parts.",
    )


def _damaged(cause: str) -> JobBroke:
    return JobBroke("knowhere_bad_result", f"Knowhere's result cannot be read: {cause}.")
