"""The statistics that the selector, `discover` and `check` share. They work on arrays."""
