"""Each output format, written so that users' text stays text. They know nothing of any job."""
