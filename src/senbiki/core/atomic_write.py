"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from senbiki.core.errors import DataError

_UNFINISHED: set[Path] = set()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` only once it is whole."""
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(12).hex()}{path.suffix}")
    _UNFINISHED.add(draft)
    try:
        yield draft
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise DataError(f"Cannot write {path.name!r}: {cause}. Choose another place.") from error
    finally:
        _discard(draft)


def discard_all() -> None:
    """For a process that is about to be ended."""
    for draft in list(_UNFINISHED):
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _UNFINISHED.discard(draft)
