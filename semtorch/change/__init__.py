"""How much each word changed."""
