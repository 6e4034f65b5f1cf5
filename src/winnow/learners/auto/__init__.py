"""The default learners: many lanes learn side by side, and a mixture weighs them."""
