"""Triage, traits and portrait on many machines, with Ray Data."""
