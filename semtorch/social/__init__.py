"""Change beside the world: hot words and items, indicators and events, groups of words, and laws."""
