"""Keyword lists and LIWC dictionaries."""
