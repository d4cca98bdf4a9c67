"""Finding the terms of keyword lists and dictionaries in text."""
