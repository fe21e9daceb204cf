"""What the dashboard needs of the Python that it runs in."""

from anidash.errors import InputError

OLDEST_IPYWIDGETS = 8


def require_ipywidgets(version: str) -> None:
    """Hosted notebooks pin their own ipywidgets, and the rest of anidash works beside any."""
    if int(version.partition(".")[0]) < OLDEST_IPYWIDGETS:
        raise InputError(
            f"The dashboard needs ipywidgets {OLDEST_IPYWIDGETS} or later, and this is {version}; "
            "run `pip install -U ipywidgets` and start Python again."
        )
