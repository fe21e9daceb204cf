"""Tests of which columns are related to the target, with control of the false-discovery rate."""
