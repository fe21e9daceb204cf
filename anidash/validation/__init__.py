"""Holding rows out, and scoring what is predicted for them."""
