"""File readers, stores, ingest and first-stage retrieval."""
