"""Token ids in, vectors out: one module for each runtime, imported only when it is used."""
