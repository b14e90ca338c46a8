"""One module for each family of formats, each with `read(source) -> Iterator[Block]`."""
