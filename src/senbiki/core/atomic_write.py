"""Writing a file so that it appears whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from senbiki.core.errors import DataError

_UNFINISHED: set[Path] = set()


def require_replaceable(path: Path) -> None:
    """Refuse a write-protected file, which a rename would replace all the same."""
    try:
        mode = path.stat().st_mode
    except OSError:
        return
    if not stat.S_ISREG(mode):
        raise DataError(f"Cannot write {path.name!r}: it is not a plain file. Give another name.")
    # To root, os.access always says yes.
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise DataError(
            f"{path.name!r} is write-protected. Give another name, or make the file writable."
        )


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block ends without an error."""
    require_replaceable(path)
    path = path.resolve()
    temporary = path.with_name(f".{os.urandom(12).hex()}{path.suffix}")
    _UNFINISHED.add(temporary)
    try:
        if old := path.stat() if path.exists() else None:
            temporary.touch(0o600)  # or a private file's contents would be open meanwhile
        yield temporary
        if old:
            for owner in (-1, old.st_uid):  # only root may give a file away
                with suppress(OSError, AttributeError):
                    os.chown(temporary, owner, old.st_gid)
            temporary.chmod(old.st_mode)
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
