"""Make and remove the private environment. Nothing is installed into QGIS's own Python."""

from __future__ import annotations

import os
import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QLockFile

from . import environment, process
from .bundle import REQUIREMENTS
from .downloads import fetch_uv, proxy_variables, this_computer
from .worker import Worker

# Wheels for a new Python follow its release by months.
_PYTHONS = ">={}.{},<3.14".format(*environment.OLDEST_PYTHON)
# What uv says, and what that means for the user. The first that matches counts.
_CAUSES = {
    r"no usable wheels|no wheels with a matching": (
        "One of the packages is not published for this computer ({computer}), so trying again "
        "will not help. Update the operating system, or install the packages in {requirements} "
        "from conda-forge and name that Python in this algorithm's advanced parameters."
    ),
    r"invalid peer certificate": (
        "This computer does not trust the server's certificate. If your network inspects secure "
        "connections, have its certificate added to the system's, or name it in SSL_CERT_FILE."
    ),
    r"No space left|not enough space": "The disk is full. The set-up needs about 1 GB.",
    r"error sending request|Failed to (fetch|download)": (
        "A download failed. Check the network connection and the proxy in QGIS's options, then "
        "run it again."
    ),
}


@contextmanager
def _locked() -> Iterator[None]:
    """Keep other dialogs, and other QGIS processes, out of the environment's folder."""
    lock = QLockFile(f"{environment.home()}.lock")
    lock.setStaleLockTime(0)
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        raise QgsProcessingException("Another set-up is running. Wait for it, or cancel it.")
    try:
        yield
    finally:
        lock.unlock()


@_locked()
def remove() -> None:
    if environment.home().exists():
        try:
            shutil.rmtree(environment.home())
        except OSError as error:
            raise QgsProcessingException(
                f"{error.filename} could not be removed: {error.strerror}. "
                "Let running tools finish, and try again."
            ) from None


class Installer:
    """Builds the environment aside, so that a failure or Cancel leaves the old one in use."""

    def __init__(self, index: str, feedback: QgsProcessingFeedback) -> None:
        self._index = index
        self._feedback = feedback
        self._scratch = environment.home() / "unfinished"
        self._new = self._scratch / "environment"
        self._python = environment.python_in(self._new)

    @_locked()
    def install(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        try:
            self._scratch.mkdir(parents=True)
            self._build()
            self._step("Checking the packages", 75)
            Worker(self._python, self._feedback).check()
            shutil.copy(REQUIREMENTS, self._new)
            if environment.private().exists():
                environment.private().rename(self._scratch / "old")
            self._new.rename(environment.private())
        except OSError as error:
            raise QgsProcessingException(f"The set-up could not write its files: {error}") from None
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _build(self) -> None:
        self._step("Downloading uv, which installs Python and the packages", 1)
        uv = fetch_uv(self._index, self._scratch, self._feedback)
        self._step("Making the environment", 10)
        # On Windows and macOS the Python that uv would find may be QGIS's, which works only there.
        apart = [] if platform.system() == "Linux" else ["--managed-python"]
        self._run(uv, "venv", "--no-project", "--python", _PYTHONS, *apart, self._new)
        self._step("Downloading the packages", 20)
        wheels = ["--only-binary", ":all:", "--requirements", REQUIREMENTS]
        self._run(uv, "pip", "install", "--python", self._python, *wheels)

    def _run(self, *command: object) -> None:
        variables = {
            **proxy_variables(self._index),
            "NO_COLOR": "1",
            # Unless the user keeps one, the cache goes with the scratch folder.
            "UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR") or str(self._scratch / "cache"),
            "UV_DEFAULT_INDEX": self._index,
            "UV_PYTHON_INSTALL_DIR": str(environment.home() / "python"),
            # Those of an institute's proxy are there, and not among uv's own.
            "UV_SYSTEM_CERTS": "true",
        }
        show = self._feedback.pushConsoleInfo
        ended = process.run(command, self._feedback, show, show, variables=variables)
        if ended.status != 0:
            raise QgsProcessingException(_explained(ended.last_errors))

    def _step(self, label: str, percent: int) -> None:
        self._feedback.setProgressText(label)
        self._feedback.setProgress(percent)


def _explained(errors: str) -> str:
    # Its complaint follows its progress, and is wrapped over several lines.
    said = " ".join(re.split(r"(?m)^error: ", errors)[-1].split())
    cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, said)), "")
    cause = cause.format(computer=this_computer(), requirements=REQUIREMENTS)
    return f"The set-up failed, and changed nothing. {cause}\n{said}"
