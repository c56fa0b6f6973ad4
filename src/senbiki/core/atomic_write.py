"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from senbiki.core.errors import DataError

_UNFINISHED: set[Path] = set()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block ends without an error."""
    path = path.resolve()
    temporary = path.with_name(f".{os.urandom(12).hex()}{path.suffix}")
    _UNFINISHED.add(temporary)
    try:
        yield temporary
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise DataError(f"Cannot write {path.name!r}: {cause}. Choose another place.") from error
    finally:
        _discard(temporary)


def discard_all() -> None:
    """Delete every unfinished temporary file, before the process is ended."""
    for temporary in list(_UNFINISHED):
        _discard(temporary)


def _discard(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _UNFINISHED.discard(temporary)
