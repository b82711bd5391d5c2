"""Quizzes and decks: which to make, and the jobs that make them."""
