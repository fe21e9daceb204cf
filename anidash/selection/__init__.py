"""Choosing a set of columns, and comparing the methods that rank them."""
