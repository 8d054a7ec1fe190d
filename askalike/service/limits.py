"""The limits on a request. Those on an entry are in `mappings.limits`."""

BODY_BYTES = 4_000_000  # Room for one entry at every limit.
UPLOAD_BYTES = 50_000_000  # A file or a bulk of entries: what a store's item holds.
BODY_SECONDS = 60  # Of silence in the middle of a body.
BODY_DEPTH = 32
UPLOADS = 4  # At once, in each process.

BATCH_QUERIES = 256
BATCH_HITS = 10_000
BATCH_ENTRIES = 500
BULK_ENTRIES = 100_000
PAGE_ENTRIES = 1_000
DELETED_IDS = 10_000
