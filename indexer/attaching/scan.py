"""Reads every matching document of an attached index, as it stood at one moment.

A scroll does that on every version of both engines, with only the privilege to read. But a page
whose reply is lost cannot be asked for again, so the documents are counted.
"""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from indexer.attaching.attachments import Attachment
from indexer.stores.engine import EngineClient
from mappings.errors import StoreError, StoreUnavailableError
from mappings.index_bodies import Json
from mappings.progress import Progress

_PAGE = 1_000
_KEEP = "5m"  # Between two pages, which only go to disk.
_SCROLL = "/_search/scroll"
_WHOLE = {
    "allow_partial_search_results": "false",
    # Or an index that is closed or renamed would pass for one whose documents were deleted.
    "allow_no_indices": "false",
    "expand_wildcards": "open,closed",
}


class IncompleteScanError(StoreUnavailableError):
    """Some documents were missed. Another scan may get them all."""


def scan(client: EngineClient, attachment: Attachment, progress: Progress) -> Iterator[Json]:
    """Every hit. If the iteration ends without an error, none is missing."""
    search = {
        "query": attachment.query,
        "_source": attachment.fields,
        "sort": ["_doc"],
        "size": _PAGE,
        "track_total_hits": True,
    }
    path = f"/{quote(attachment.index, safe='*,:')}/_search"
    page = client.request("POST", path, search, params=_WHOLE | {"scroll": _KEEP})
    try:
        total, seen = page["hits"]["total"]["value"], 0
        if page.get("_clusters", {}).get("skipped"):
            raise IncompleteScanError(f"a remote cluster did not answer for {attachment.index}")
        progress.begin(f"Reading {attachment.index}", total)
        while hits := page["hits"]["hits"]:
            yield from hits
            progress.advance(len(hits))
            if (seen := seen + len(hits)) >= total:
                break
            following = {"scroll": _KEEP, "scroll_id": page["_scroll_id"]}
            page = client.request("POST", _SCROLL, following)
        if seen != total:
            raise IncompleteScanError(
                f"the scan of {attachment.index} gave {seen:,} of {total:,} documents, "
                "so nothing was changed; try again"
            )
    finally:
        with suppress(StoreError):  # It runs out by itself.
            if scroll_id := page.get("_scroll_id"):
                client.request("DELETE", _SCROLL, {"scroll_id": [scroll_id]})
