"""Depression screens: the bundled one, and those trained on each corpus."""
