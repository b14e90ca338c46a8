"""Turn a model into its fastest faithful form for this processor.

`export` and then `optimise` each run as a process of their own: OpenVINO can hang in a process
that has run torch, and the caller is spared the memory of both.
"""
