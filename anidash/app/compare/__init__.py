"""The Compare page: several methods on the shared table."""
