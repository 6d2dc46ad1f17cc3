"""Dates as people write them, and calendar periods."""
