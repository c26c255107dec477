"""Atomic replacement of an output directory, preserving the user's files in it."""

import ctypes
import glob
import os
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import polars as pl

from tossup.errors import TossupError

# A staging directory of this age was left by a killed process, and the next save removes it.
STALE_STAGING_SECONDS = 3600
_STAGING_ID_LENGTH = 8  # hexadecimal digits
_AT_FDCWD = -100  # from Linux's fcntl.h
_RENAME_EXCHANGE = 2  # from Linux's stdio.h; RENAME_SWAP on macOS has the same value

_Result = TypeVar("_Result")
DiscardedFiles = Collection[str] | Callable[[Path], Collection[str]]
"""Relative POSIX paths, or a function that lists them for a directory."""


def is_missing_or_empty(path: Path) -> bool:
    """Return whether a path is free for a new directory.

    Args:
        path: The path.

    Returns:
        True if it does not exist or is an empty directory.
    """
    try:
        return not any(path.iterdir())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def get_file_identity(path: Path) -> tuple[int, int] | None:
    """Get a value that changes when a file or directory is replaced.

    Args:
        path: The path.

    Returns:
        The inode number and the status change time, or None if they cannot be read.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def check_inputs_not_overwritten(
    out: Path, files: Collection[str], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Check that saving to a directory would not replace an input.

    Args:
        out: The output directory.
        files: The paths, relative to `out`, that saving replaces or removes.
        inputs: The paths of the inputs.

    Raises:
        TossupError: If an input is one of `files`, or is inside one.
    """
    for source in inputs:
        input_path = Path(source).expanduser().resolve()
        if any(input_path.is_relative_to(out.expanduser().resolve() / name) for name in files):
            raise TossupError(
                f"Saving to {out} would replace {source}, which is an input. Choose another `out`."
            )


def check_writable(path: Path) -> None:
    """Check that a file or directory is not write-protected, which a rename would disregard.

    Args:
        path: The path, which need not exist.

    Raises:
        TossupError: If it exists, and its mode or its owner forbids writing.
    """
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        # The superuser has access whatever the mode.
        has_write_bit = path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
        if not has_write_bit or (not os.access(path, os.W_OK) and path.exists()):
            raise TossupError(
                f"{path} is write-protected, and is unchanged. Make it writable, or choose another "
                "`out`."
            )


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write a CSV file that is safe to open in a spreadsheet.

    Text that a spreadsheet would run as a formula, such as "=1+1", is prefixed with an apostrophe.

    Args:
        table: The table.
        path: The file to write.
    """
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^[=+\-@\t\r]")
    escaped_text = pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    table.with_columns(escaped_text).write_csv(path)


def read_consistently(path: Path, read: Callable[[Path], _Result]) -> _Result:
    """Read a directory, and retry if another process replaces it meanwhile.

    Args:
        path: The directory.
        read: The function that reads it.

    Returns:
        The result of `read(path)` on a single version of the directory.

    Raises:
        TossupError: If `read` raises it and the directory was not replaced.
    """
    while True:
        identity = get_file_identity(path)
        try:
            result = read(path)
        except TossupError:
            if get_file_identity(path) == identity:
                raise
        else:
            if get_file_identity(path) == identity:
                return result


@contextmanager
def replace_directory(path: Path, *, discard: DiscardedFiles) -> Iterator[Path]:
    """Yield a staging directory, which replaces `path` if the block raises no exception.

    Args:
        path: The directory to create or replace.
        discard: The files of the existing directory to drop. Its other files are preserved,
            unless the staging directory has a file at the same path. A function is called at the
            time of the replacement, since another process may have saved since the block began.

    Yields:
        An empty sibling directory of `path`.

    Raises:
        TossupError: If `path` contains the working directory or is write-protected, or if writing
            fails.
    """
    path = path.resolve()
    if Path.cwd().is_relative_to(path):
        raise TossupError(f"Cannot replace {path} from inside it. Choose another `out`.")
    check_writable(path)
    prefix = f".{path.name}.new-"
    staging = path.with_name(prefix + uuid.uuid4().hex[:_STAGING_ID_LENGTH])
    try:
        _remove_stale_directories(path.parent, prefix)
        staging.mkdir(parents=True)
        yield staging
        try:
            staging.rename(path)
        except OSError:  # `path` exists, perhaps because another process has just created it.
            _check_replaced_files(path, staging, discard)
            _copy_user_files(path, staging, discard)
            _exchange_directories(staging, path)
    except (OSError, pl.exceptions.ComputeError) as error:
        raise TossupError(f"Cannot write {path}: {error}. It is unchanged.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove_stale_directories(parent: Path, prefix: str) -> None:
    """Remove the staging directories that killed processes left."""
    for directory in parent.glob(glob.escape(prefix) + "[0-9a-f]" * _STAGING_ID_LENGTH):
        with suppress(FileNotFoundError):
            if time.time() - directory.stat().st_ctime > STALE_STAGING_SECONDS:
                shutil.rmtree(directory, ignore_errors=True)


def _check_replaced_files(path: Path, staging: Path, discard: DiscardedFiles) -> None:
    """Raise TossupError if a file that would be overwritten or dropped is write-protected."""
    for name in discard(path) if callable(discard) else discard:
        check_writable(path / name)
    for new_path in staging.rglob("*"):
        check_writable(path / new_path.relative_to(staging))


def _copy_user_files(source: Path, staging: Path, discard: DiscardedFiles) -> None:
    """Copy the files of `source` that are neither discarded nor already in `staging`."""
    discarded: set[str] = set()

    def list_ignored_names(directory: str, names: list[str]) -> list[str]:
        # The listing may be of any version of `source` so far, so the versions' files accumulate.
        discarded.update(discard(source) if callable(discard) else discard)
        ignored_names = []
        for name in names:
            relative_path = Path(directory, name).relative_to(source)
            target = staging / relative_path
            if relative_path.as_posix() in discarded or target.is_symlink() or target.is_file():
                ignored_names.append(name)
        return ignored_names

    # A process that replaces `source` meanwhile empties the directory being listed, so repeat.
    copied_identity = None
    while (identity := get_file_identity(source)) != copied_identity:
        copied_identity = identity
        shutil.copytree(
            source, staging, symlinks=True, dirs_exist_ok=True, ignore=list_ignored_names
        )


def _exchange_directories(staging: Path, path: Path) -> None:
    """Exchange two directories, atomically if possible, so that a kill never leaves no `path`."""
    if _exchange_atomically(bytes(staging), bytes(path)):
        return
    backup = path.rename(staging.with_name(f"{staging.name}-previous"))
    try:
        staging.rename(path)
    finally:
        backup.rename(staging if path.exists() else path)


def _exchange_atomically(first_path: bytes, second_path: bytes) -> bool:
    """Exchange two paths in one Linux or macOS system call, and return whether that succeeded."""
    libc = ctypes.CDLL(None) if os.name == "posix" else None
    if renameat2 := getattr(libc, "renameat2", None):
        return not renameat2(_AT_FDCWD, first_path, _AT_FDCWD, second_path, _RENAME_EXCHANGE)
    if renamex_np := getattr(libc, "renamex_np", None):
        return not renamex_np(first_path, second_path, _RENAME_EXCHANGE)
    return False
