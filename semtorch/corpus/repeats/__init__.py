"""What a corpus repeats: documents, boilerplate and passages."""
