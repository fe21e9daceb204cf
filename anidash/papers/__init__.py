"""The published experiments, their published figures, and the classifiers they compare with."""
