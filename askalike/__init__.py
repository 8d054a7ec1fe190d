"""Semantic FAQ search and duplicate-question detection, in English and Chinese."""
