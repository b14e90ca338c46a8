"""Fits nested content into the flat document model."""

from collections.abc import Iterable, Iterator

from ingest.parsing.model import Block, BlockKind


def plain_text(blocks: Iterable[Block]) -> str:
    """Run blocks together, as the content of one cell or heading."""
    parts = []
    for block in blocks:
        rows = (", ".join(filter(None, row)) for row in (block.header, *block.rows))
        parts.append(block.text or "; ".join(filter(None, rows)))
    return " ".join(filter(None, parts))


def as_list_item(marker: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """Mark an item's opening paragraph. What else the item holds follows it unchanged."""
    for index, block in enumerate(blocks):
        if index == 0 and block.kind is BlockKind.PARAGRAPH:
            yield Block(BlockKind.LIST_ITEM, f"{marker} {block.text}")
        else:
            yield block
