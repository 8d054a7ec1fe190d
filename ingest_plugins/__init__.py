"""Text to fields: analysis, lexicons, sentence embeddings, MinHash and topics."""
