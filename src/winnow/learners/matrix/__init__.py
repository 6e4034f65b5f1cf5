"""Learners whose weights are matrices: a vector geometry applied to eigenvalues, and its fast forms for dyads."""
