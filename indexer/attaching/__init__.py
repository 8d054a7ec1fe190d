"""Keeps a collection in step with an index that someone else writes, and never writes to it.

An `Attachment` says what to copy. `scan` reads the index whole, a `Spool` holds what it gave on
disk, and `sync` imports that a window at a time, so that memory does not grow with the index.
"""
