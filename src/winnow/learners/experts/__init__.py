"""Prediction with expert advice: blending forecasts, and portfolios."""
