name: terms
