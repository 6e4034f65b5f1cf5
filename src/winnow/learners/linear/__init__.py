"""Learners with one weight for each feature."""
