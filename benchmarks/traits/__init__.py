"""Traits: the bundled ones, a new one from keywords, and one from labels."""
