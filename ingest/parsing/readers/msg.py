"""Outlook messages."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import compressed_rtf
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.storage import Storage

from ingest.parsing.encoding import decode
from ingest.parsing.errors import corrupt
from ingest.parsing.model import Block
from ingest.parsing.readers import mail, office, text
from ingest.parsing.readers.enclosures import enclosed
from ingest.parsing.readers.html import html_blocks
from ingest.parsing.readers.repairs import RTF_PART, repaired
from ingest.parsing.source import Source

# Names and numbers from the specifications MS-OXMSG and MS-OXPROPS.
_PROPERTIES_STREAM = "__properties_version1.0"
_EMBEDDED_MESSAGE = "__substg1.0_3701000D"
_RTF_BODY = 0x1009
_HTML_BODY = 0x1013
_CONTENT_ID = 0x3712


@dataclass(frozen=True, slots=True)
class _Contents:
    envelope: list[Block]
    body: Iterator[Block]
    pictures: list[bytes]
    files: list[tuple[str, bytes]]
    messages: list["_Contents"]


def read(source: Source) -> Iterator[Block]:
    source.check_markup_size()
    try:
        with OleFileIO(str(source.path)) as container:
            contents = _unpack(Storage.from_ole(container))
    except Exception as error:  # neither library has one error for damage
        raise corrupt("e-mail") from error
    yield from _blocks(contents, source)


def _blocks(contents: _Contents, source: Source) -> Iterator[Block]:
    yield from contents.envelope
    yield from mail.body(contents.body, contents.pictures, source)
    yield from mail.attachments(contents.files, source)
    for number, message in enumerate(contents.messages, 1):
        inner = enclosed(source).part(f"message-{number}")
        yield from mail.below_subject(_blocks(message, inner))


def _unpack(storage: Storage) -> _Contents:
    message = Message(storage)
    recipients = ", ".join(f"{each.name} <{each.email_address}>" for each in message.recipients)
    fields = {"From": message.sender, "To": recipients, "Date": message.sent_date}
    pictures, files, messages = [], [], []
    for folder in storage.iter_attachment_storages():
        attachment = Attachment(folder)
        if embedded := [inner for inner in folder.storages if inner.name == _EMBEDDED_MESSAGE]:
            messages += [_unpack(_as_root(inner)) for inner in embedded if _is_message(inner)]
        elif _is_figure(attachment):
            pictures.append(attachment.file_bytes or b"")
        else:
            files.append((attachment.file_name or "attachment", attachment.file_bytes or b""))
    envelope = list(mail.envelope(message.subject, fields))
    return _Contents(envelope, _body(message), pictures, files, messages)


def _body(message: Message) -> Iterator[Block]:
    properties = message.properties
    if markup := properties.binary_prop_value(_HTML_BODY):
        return html_blocks(decode(markup, declared=properties.body_encoding))
    if message.body:
        return text.paragraphs(message.body.splitlines(keepends=True))
    if rtf := properties.binary_prop_value(_RTF_BODY):
        return office.blocks_in(repaired(RTF_PART, compressed_rtf.decompress(rtf)))
    return html_blocks(message.html_body or "")


def _is_figure(attachment: Attachment) -> bool:
    is_image = (attachment.mime_type or "").startswith("image/")
    return is_image and bool(attachment.properties.str_prop_value(_CONTENT_ID))


def _is_message(storage: Storage) -> bool:
    """An embedded drawing or other OLE object is stored under the same name."""
    return any(stream.name == _PROPERTIES_STREAM for stream in storage.streams)


def _as_root(storage: Storage) -> Storage:
    """An embedded message differs from a file only by a header that is eight bytes shorter."""
    streams = tuple(
        replace(stream, bytes_=stream.bytes_[:24] + bytes(8) + stream.bytes_[24:])
        if stream.name == _PROPERTIES_STREAM
        else stream
        for stream in storage.streams
    )
    return replace(storage, streams=streams)
