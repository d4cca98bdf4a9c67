"""The console under load and under kills."""
