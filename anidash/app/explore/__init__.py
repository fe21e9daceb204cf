"""The Explore page: one method on one problem, at one amount of noise."""
