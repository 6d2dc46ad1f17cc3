"""The corpus on disk, and how it is written."""
