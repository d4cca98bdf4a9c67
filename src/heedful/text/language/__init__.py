"""Telling English, Chinese and other languages apart."""
