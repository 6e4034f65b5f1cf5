"""The matrix classifier with nothing to tune: experts score each class, and a mixer weighs them."""
