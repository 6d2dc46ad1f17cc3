"""Semantic projections: counting them, comparing sources, and carrying them to other words."""
