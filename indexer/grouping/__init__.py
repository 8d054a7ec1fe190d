"""Work on a whole collection: duplicate groups, TCUSS clusters and FAQ gaps."""
