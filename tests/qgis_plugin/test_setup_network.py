"""The set-up behind a proxy, with an index of our own, and with stand-ins for other systems."""

import site
import sys
from pathlib import Path

import pytest
import uv

from scripts.qgis_driver import Profile, QgisError
from tests.qgis_plugin.network import PASSWORD, USER, Index, Proxy, serving

LINUX = "manylinux_2_17_x86_64", "manylinux_2_28_aarch64.musllinux_1_1_aarch64"
STAND_INS = {
    ("Windows", "AMD64"): ("win_amd64", "uv.exe"),
    ("Darwin", "arm64"): ("macosx_11_0_arm64", "uv"),
    ("Darwin", "x86_64"): ("macosx_10_12_x86_64", "uv"),
}
TELL_AND_FAIL = '#!/bin/sh\necho "error: %s $* certificates=$UV_SYSTEM_CERTS" >&2; exit 2\n'


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with serving(Index(tmp_path_factory.mktemp("index"))) as index:
        # This stands for all the packages: it lends the new environment those of the tests.
        index.publish("stack", "1", "any", {"stack.pth": "\n".join(site.getsitepackages())})
        index.publish("elsewhere", "1", "macosx_14_0_arm64", {})
        yield index


@pytest.fixture(scope="module")
def proxy(index):
    with serving(Proxy(index)) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def institute(profile, inside, index, proxy, tmp_path_factory):
    """A QGIS that is not set up, has the proxy in its options, and trusts the index."""
    fresh = Profile(tmp_path_factory.mktemp("institute"), python=None)
    login = {"proxyUser": USER, "proxyPassword": PASSWORD, "proxyType": "HttpProxy"}
    server = {"proxyEnabled": "true", "proxyHost": "127.0.0.1", "proxyPort": proxy.server_port}
    for settings in (fresh.folder / "QGIS").iterdir():
        with settings.open("a") as file:
            file.write("[proxy]\n" + "".join(f"{k}={v}\n" for k, v in (login | server).items()))
    fresh.variables["UV_PYTHON_DOWNLOADS"] = "never"
    with fresh.desktop(inside) as qgis:
        qgis.trust(index.authority)
        version = qgis.uv_version()
        programs = dict.fromkeys(LINUX, ("uv", Path(uv.find_uv_bin()).read_bytes()))
        programs |= {tag: (name, TELL_AND_FAIL % tag) for tag, name in STAND_INS.values()}
        for tag, (name, content) in programs.items():
            index.publish("uv", version, tag, {f"uv-{version}.data/scripts/{name}": content})
        yield fresh, qgis


@pytest.fixture
def set_up(institute, index):
    fresh, qgis = institute
    index.requests.clear()

    def run(requirement="stack", computer=None, address=index.address, trusted=True):
        (fresh.plugin / "requirements.txt").write_text(f"{requirement}\n")
        variables = {"PATH": str(Path(sys.executable).resolve().parent)}
        if trusted:
            variables["SSL_CERT_FILE"] = index.authority
        return qgis.set_up({"INDEX": address, "ACTION": "repair"}, variables, computer)

    return run


def test_every_download_goes_through_the_proxy_and_to_the_named_index(
    set_up, institute, index, proxy
):
    home = institute[0].folder / "geotools"
    assert Path(set_up()["INTERPRETER"]).is_relative_to(home)
    wheels = {Path(path).name.partition("-")[0] for path, _ in index.requests if ".whl" in path}
    assert wheels == {"uv", "stack"}
    assert {port for _, port in index.requests} <= proxy.ports
    assert [folder.name for folder in home.iterdir()] == ["environment"]


def test_a_certificate_that_the_system_lacks_is_named_as_the_cause(set_up):
    with pytest.raises(QgisError, match="does not trust the server's certificate"):
        set_up(trusted=False)


def test_where_no_wheel_fits_the_network_is_not_blamed(set_up):
    with pytest.raises(QgisError, match=r"(?s)not published for this computer.*elsewhere") as told:
        set_up("elsewhere")
    assert "network" not in str(told.value)


def test_a_package_that_the_index_lacks_is_not_blamed_on_the_computer(set_up):
    with pytest.raises(QgisError, match="absent was not found") as told:
        set_up("absent")
    assert "this computer" not in str(told.value)


def test_an_index_that_cannot_be_reached_leaves_nothing_behind(set_up, institute, index):
    with pytest.raises(QgisError, match="index could not be reached"):
        set_up(address=f"{index.address}/nothing")
    assert not (institute[0].folder / "geotools" / "unfinished").exists()


@pytest.mark.parametrize("computer", STAND_INS)
def test_windows_and_macos_get_their_uv_a_python_apart_and_the_systems_certificates(
    set_up, computer
):
    expected = rf"{STAND_INS[computer][0]} venv .*--managed-python .*certificates=true"
    with pytest.raises(QgisError, match=expected):
        set_up(computer=computer)


def test_an_index_that_has_moved_is_followed(set_up, index):
    with pytest.raises(QgisError, match="win_amd64 venv"):
        set_up(computer=("Windows", "AMD64"), address=f"{index.address}/moved")


def test_cancel_ends_a_download_that_hangs(institute, index):
    boxes = {"INDEX": f"{index.address}/silent", "ACTION": "repair"}
    assert "Cancelled." in institute[1].cancel_in_dialog("geotools:setup", boxes, "Downloading uv")


def test_a_computer_without_a_uv_is_told_so(set_up):
    with pytest.raises(QgisError, match=r"no uv \S+ for FreeBSD on amd64"):
        set_up(computer=("FreeBSD", "amd64"))


def test_a_damaged_download_is_not_run(set_up, index):
    [wheel] = (index.folder / "uv").glob("*win_amd64.whl")
    whole = wheel.read_bytes()
    wheel.write_bytes(whole[:-1])
    with pytest.raises(QgisError, match="arrived damaged"):
        set_up(computer=("Windows", "AMD64"))
    wheel.write_bytes(whole)
