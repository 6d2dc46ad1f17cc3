"""How much a word changed, and whether that may be something other than meaning."""
