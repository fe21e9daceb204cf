"""The exceptions that anidash raises on purpose."""


class InputError(ValueError):
    """The data or a setting cannot be used. The message gives the cause and the remedy."""


class DivergenceError(InputError):
    """Training left the finite numbers. The message names the setting to change."""


class Cancelled(Exception):
    """A progress callback asked to stop."""
