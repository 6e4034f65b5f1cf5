"""What users' values mean as numbered features and classes."""
