"""From a path or a stream to its text, through folders, archives, compression and encodings."""
