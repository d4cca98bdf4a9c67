"""From any table, platform's export or research corpus to posts."""
