"""Outputs are written under temporary names, and take their places only when all are whole."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from geotools.core.errors import InputError
from geotools.gis.geopackage import adding_layers, is_geopackage
from geotools.tables.paths import companions


class Staging:
    """Hands out temporary paths, and puts their files in place if the block ends well.

    A GeoPackage that exists stays the same file and takes the new layers, which replace layers of
    the same name only with ``overwrite``. ``last_step`` runs once those layers are sure to fit.
    """

    def __init__(self, overwrite: bool = True, last_step: Callable[[], None] | None = None) -> None:
        self._overwrite = overwrite
        self._last_step = last_step
        self._folders: dict[Path, Path] = {}
        self._unwanted: list[Path] = []

    def path_for(self, target: Path) -> Path:
        """Return where to write a file. It keeps its name, so a shapefile's companions follow."""
        # A link stays a link, and what it points to is written.
        target = target.resolve()
        if target.parent not in self._folders:
            # Beside the target, since a rename is atomic only within one file system.
            folder = tempfile.mkdtemp(prefix=".geotools-", dir=target.parent)
            self._folders[target.parent] = Path(folder)
        return self._folders[target.parent] / target.name

    def remove(self, file: Path) -> None:
        """Have a file deleted when the outputs take their places."""
        self._unwanted.append(file)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                self._commit()
        except OSError as failure:
            error = failure
        finally:
            for folder in self._folders.values():
                shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, OSError):
            raise InputError(
                f"The outputs could not be written: {error}. Check that the disk has room, that "
                "you may write there, and that no other program has the file open."
            ) from error

    def _commit(self) -> None:
        moves = {
            destination / file.name: file
            for destination, folder in self._folders.items()
            for file in folder.iterdir()
        }
        for file in moves.values():
            # Some file systems report a full disk only now.
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        # In one order, or two runs could each hold the lock that the other waits for.
        packages = sorted(target for target in moves if target.suffix.lower() == ".gpkg")
        with ExitStack() as transactions:
            for target in filter(is_geopackage, packages):
                transactions.enter_context(
                    adding_layers(moves.pop(target), target, self._overwrite)
                )
            if self._last_step:
                self._last_step()
        for target in packages:
            if target in moves and not _is_other_file(target):
                self._create_geopackage(moves.pop(target), target)
        self._replace(moves)

    def _create_geopackage(self, file: Path, target: Path) -> None:
        """Put a new GeoPackage in place, or add to the one that another run has just made."""
        journals = [journal for journal in companions(target) if journal.exists()]
        if not target.exists():
            # SQLite would replay what a deleted file left behind.
            for journal in journals:
                journal.unlink(missing_ok=True)
            if _claimed(file, target):
                return
        with adding_layers(file, target, self._overwrite):
            pass

    def _replace(self, moves: dict[Path, Path]) -> None:
        for target, file in moves.items():
            # There may be no old file, and some file systems have no modes.
            with suppress(OSError):
                shutil.copymode(target, file)
        # A shapefile's parts cannot move at once. Without its .shp it is absent, never a mixture.
        shapefiles = [target for target in moves if target.suffix.lower() == ".shp"]
        stale = [old for target in moves for old in companions(target) if old not in moves]
        for old in shapefiles + stale + self._unwanted:
            old.unlink(missing_ok=True)
        for target in sorted(moves, key=shapefiles.__contains__):
            moves[target].replace(target)


def _is_other_file(target: Path) -> bool:
    return target.exists() and not is_geopackage(target)


def _claimed(file: Path, target: Path) -> bool:
    """Give a file its name, unless that is taken. A rename would replace whatever has it."""
    try:
        target.hardlink_to(file)
    except OSError:
        if target.exists():
            return False
        # This file system has no hard links.
        file.rename(target)
    return True
