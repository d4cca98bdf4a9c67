"""Portraits: emotions and word categories."""
