"""What each platform's exports mean by their columns, in any file format."""
