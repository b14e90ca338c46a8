"""Prepares a zip container for the libraries that read all of it into memory."""

import re
import zipfile
import zlib
from io import BytesIO
from pathlib import Path

from ingest.parsing.errors import corrupt, encrypted

# A wrong offset in the directory shows as an OSError from seek().
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
_ENCRYPTED_FLAG = 0x1
# Pictures, films, fonts and caches are most of a large file, and none of its text.
_BULK = re.compile(
    r".*\.(?:png|jpe?g|gif|bmp|tiff?|webp|[ew]mf|mp[34]|m4[av]|mov|avi|wmv|wav|[ot]tf|odttf|fntdata)"
    r"|xl/(?:pivotCache|model)/.*",
    re.IGNORECASE,
)
# What anydoc would otherwise misread: in which parts, the markup, and what to put in its place.
_REPAIRS = (
    # Rows that a filter hides are skipped.
    ("xl/worksheets/", rb'(<(?:\w+:)?(?:row|col)\s[^<>]*?)\bhidden="(?:1|true)"', rb"\1"),
    # A non-breaking hyphen is dropped, which turns "2-4" into "24".
    ("word/", rb"<w:noBreakHyphen ?/>", rb"<w:t>-</w:t>"),
    # A comment's author, date and text are spliced into the sentence that it is about.
    ("content.xml", rb"(?s)<office:annotation[ >].*?</office:annotation>", b""),
    # A slide number's placeholder is read as text.
    ("content.xml", rb"<text:page-number>&lt;\w+&gt;</text:page-number>", b""),
)


def repacked(path: Path) -> bytes:
    """Copy the container with its bulk emptied and its markup repaired."""
    copy = BytesIO()
    try:
        with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as target:
            for name in dict.fromkeys(original.namelist()):
                if original.getinfo(name).flag_bits & _ENCRYPTED_FLAG:
                    raise encrypted("file")
                data = b"" if _BULK.fullmatch(name) else original.read(name)
                for prefix, pattern, replacement in _REPAIRS:
                    if name.startswith(prefix):
                        data = re.sub(pattern, replacement, data)
                target.writestr(name, data)
    except _DAMAGE as error:
        raise corrupt("file") from error
    return copy.getvalue()
