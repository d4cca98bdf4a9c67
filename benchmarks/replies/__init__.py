"""Suggested replies: matching, and what the bank leaves out."""
