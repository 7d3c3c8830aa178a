"""The set-up's way to the package index, which follows QGIS's network settings."""

from __future__ import annotations

import hashlib
import html
import io
import os
import platform
import re
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urljoin

from qgis.core import (
    QgsNetworkAccessManager,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery, QNetworkReply, QNetworkRequest

from .process import stop_if_cancelled

# One release, since the set-up relies on its options and reads its messages.
UV_VERSION = "0.14.0"
_SYSTEM_TAGS = {"Windows": "win", "Darwin": "macosx", "Linux": "manylinux"}
_PROCESSOR_TAGS = {
    "amd64": "amd64|x86_64",
    "x86_64": "amd64|x86_64",
    "arm64": "arm64|aarch64",
    "aarch64": "arm64|aarch64",
}
_PROXY_SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


def usual_index() -> str:
    named = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("PIP_INDEX_URL")
    return named or "https://pypi.org/simple"


def this_computer() -> str:
    """Return the system and the processor, in words for a message."""
    macos = platform.mac_ver()[0]
    return f"{f'macOS {macos}' if macos else platform.system()} on {platform.machine()}"


def proxy_variables(index: str) -> dict[str, str]:
    """Return the proxy that QGIS uses, if any, as uv takes it."""
    manager, address = QgsNetworkAccessManager.instance(), QUrl(index)
    proxy = manager.proxyFactory().queryProxy(QNetworkProxyQuery(address))[0]
    variables = {}
    if not proxy.hostName():
        # An institute's own index may be exempt, while Python comes from outside.
        proxy, variables["NO_PROXY"] = manager.fallbackProxy(), address.host()
    if not proxy.hostName() or proxy.type() not in _PROXY_SCHEMES:
        return {}
    login = ":".join(quote(part, safe="") for part in (proxy.user(), proxy.password()))
    server = f"{login + '@' if proxy.user() else ''}{proxy.hostName()}:{proxy.port()}"
    route = f"{_PROXY_SCHEMES[proxy.type()]}://{server}"
    return {**variables, "HTTP_PROXY": route, "HTTPS_PROXY": route}


def fetch_uv(index: str, folder: Path, feedback: QgsProcessingFeedback) -> Path:
    """Download uv's wheel, check it against the index's digest, and take the program out of it."""
    page = index.rstrip("/") + "/uv/"
    link, digest = _wheel_link(html.unescape(_get(page, feedback).decode(errors="replace")))
    content = _get(urljoin(page, link), feedback)
    if hashlib.sha256(content).hexdigest() != digest:
        raise QgsProcessingException("uv arrived damaged. Run the set-up again.")
    program = folder / ("uv.exe" if platform.system() == "Windows" else "uv")
    with zipfile.ZipFile(io.BytesIO(content)) as wheel:
        member = next(
            name
            for name in wheel.namelist()
            if PurePosixPath(name).parts[-2:] == ("scripts", program.name)
        )
        program.write_bytes(wheel.read(member))
    program.chmod(0o700)
    return program


def _wheel_link(page: str) -> tuple[str, str]:
    system = _SYSTEM_TAGS.get(platform.system())
    processor = _PROCESSOR_TAGS.get(platform.machine().lower())
    wheel = rf"uv-{re.escape(UV_VERSION)}-py3-none-{system}[\w.]*_(?:{processor})\.whl"
    found = re.search(rf'href="([^"]*{wheel})#sha256=(\w+)"', page)
    if found is None:
        raise QgsProcessingException(
            f"The package index has no uv {UV_VERSION} for {this_computer()}, and the set-up "
            "needs it. Name another index, or a Python that has the packages, in this "
            "algorithm's advanced parameters."
        )
    return found[1], found[2]


def _get(address: str, feedback: QgsProcessingFeedback) -> bytes:
    """Download something. QGIS's own blocking request never returns if it is cancelled."""
    request, settings = QNetworkRequest(QUrl(address)), QNetworkRequest.Attribute
    request.setRawHeader(b"Accept", b"text/html, */*;q=0.1")
    request.setAttribute(settings.CacheSaveControlAttribute, False)
    redirects = QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
    request.setAttribute(settings.RedirectPolicyAttribute, redirects)
    reply = QgsNetworkAccessManager.instance().get(request)
    try:
        while not reply.isFinished():
            stop_if_cancelled(feedback)
            waiting = QEventLoop()
            QTimer.singleShot(50, waiting.quit)
            waiting.exec()
        if reply.error() != QNetworkReply.NetworkError.NoError:
            raise QgsProcessingException(
                f"The package index could not be reached: {reply.errorString()}. Check the network "
                "connection and the proxy in QGIS's options, then run the set-up again."
            )
        return bytes(reply.readAll())
    finally:
        reply.abort()
        reply.deleteLater()
