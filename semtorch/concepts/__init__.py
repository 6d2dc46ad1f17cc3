"""Conceptual vectors, whose dimensions are the concepts of a thesaurus, and antonymy."""
