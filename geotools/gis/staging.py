"""Outputs are written under temporary names, and take their own only when all are whole."""

import os
import shutil
import tempfile
from pathlib import Path
from types import TracebackType
from typing import Self

from geotools.core.errors import InputError
from geotools.tables.paths import companions


class Staging:
    """Hands out temporary paths, and moves their files into place if the block ends well."""

    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}

    def path_for(self, target: Path) -> Path:
        """Return where to write a file. It keeps its name, so a shapefile's companions follow."""
        destination = target.parent.resolve()
        if destination not in self._folders:
            # Beside the target, since a rename is atomic only within one file system.
            folder = tempfile.mkdtemp(prefix=".geotools-", dir=destination)
            self._folders[destination] = Path(folder)
        return self._folders[destination] / target.name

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
        # A shapefile's parts cannot move at once. Without its .shp it is absent, never a mixture.
        shapefiles = [target for target in moves if target.suffix.lower() == ".shp"]
        stale = [old for target in moves for old in companions(target) if old not in moves]
        for old in shapefiles + stale:
            old.unlink(missing_ok=True)
        for target in sorted(moves, key=shapefiles.__contains__):
            moves[target].replace(target)
