"""The second stage: MIMM, the ranker, calibration and reasons."""
