"""Writing results so that no file is left half-written and no input is overwritten."""

import os
from collections.abc import Iterable
from pathlib import Path

from anidash.errors import InputError


def check_destinations(paths: Iterable[Path | None], source: Path) -> None:
    """Refuse, before any long work, what could not or should not be written."""
    taken = [source]
    for path in filter(None, paths):
        if any(_same(path, other) for other in taken):
            raise InputError(f"Writing {str(path)!r} would overwrite a file in use; rename it.")
        if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {str(path)!r}; name a file in a folder that you own.")
        taken.append(path)


def write_whole(path: Path, content: bytes) -> None:
    """Afterwards ``path`` holds all of ``content``, or what it held before."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must not be replaced.
            path.write_bytes(content)
        else:
            draft.write_bytes(content)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def _same(first: Path, second: Path) -> bool:
    both_exist = first.exists() and second.exists()
    return first.samefile(second) if both_exist else first.resolve() == second.resolve()
