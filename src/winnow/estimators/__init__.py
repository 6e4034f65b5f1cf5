"""The scikit-learn face of each recipe."""
