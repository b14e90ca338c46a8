"""The client of the Knowhere service, which parses documents when `knowhere.mode` is `api`.

It does without the vendor's SDK, which holds each upload and each result in memory whole.
"""

from ingest.knowhere.client import RemoteJob, download, ping, poll, start
from ingest.knowhere.errors import JobLost
from ingest.knowhere.reading import figures, passages, section_summaries, top_summary

__all__ = [
    "JobLost",
    "RemoteJob",
    "download",
    "figures",
    "passages",
    "ping",
    "poll",
    "section_summaries",
    "start",
    "top_summary",
]
