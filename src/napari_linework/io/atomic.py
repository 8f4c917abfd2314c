"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error.

    A link keeps pointing at the file, and an old file's permissions are kept.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    # Not tempfile, whose files only their owner may read. The name is short whatever the target's.
    partial = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.filename != os.fspath(partial):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()
