"""Reading what the workflows are given, each kind in the shape that its job needs."""
