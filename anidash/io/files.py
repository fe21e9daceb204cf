"""Writing results so that no file is left half-written and no input is overwritten."""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from anidash.errors import InputError


def check_destinations(paths: Iterable[Path | None], source: Path) -> None:
    """Refuse, before any long work, what could not or should not be written."""
    taken = [source]
    for path in filter(None, paths):
        if any(_same(path, other) for other in taken):
            raise InputError(f"Writing {str(path)!r} would overwrite a file in use; rename it.")
        if not _writable(path):
            raise InputError(f"Cannot write {str(path)!r}; name a file in a folder that you own.")
        taken.append(path)


def attempt_all(*steps: Callable[[], object]) -> None:
    """A full disk or a closed pipe under one output must not cost the others."""
    failures: list[Exception] = []
    for step in steps:
        try:
            step()
        except (InputError, OSError) as error:
            failures.append(error)
    if failures:
        raise failures[0]


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Afterwards ``path`` holds all of ``content``, or what it held before. Its mode stays."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:50]}.{os.getpid()}.part")

    def write(to: Path) -> None:
        with to.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must not be replaced.
            write(path)
        else:
            draft.touch(0o600 if target.exists() else 0o666)
            write(draft)
            if target.exists():
                _inherit(draft, target.stat())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _inherit(draft: Path, old: os.stat_result) -> None:
    """Whoever could read the old file, and no one else, can read the new one."""
    if hasattr(os, "chown"):
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, owner, group)
    # Some file systems have no modes.
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))


def _writable(path: Path) -> bool:
    try:
        return not stat.S_ISDIR(path.stat().st_mode) and os.access(
            path.parent if path.is_file() else path, os.W_OK
        )
    except FileNotFoundError:
        return os.access(path.parent, os.W_OK)
    except OSError:
        return False


def _same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
