"""The four papers' tables, and the models that they compare themselves with."""
