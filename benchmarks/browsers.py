"""Chromium and Firefox behind one WebDriver interface. Neither can reach past this machine."""

import os
import shutil
from pathlib import Path

from selenium import webdriver

NAMES = ("chromium", "firefox")


def programs(name):
    """Return a browser and its driver; None for one that is not installed."""
    cache = Path(os.environ.get("GEOTOOLS_CACHE", Path.home() / ".cache" / "geotools"))
    if name == "chromium":
        return shutil.which("chromium"), shutil.which("chromedriver")
    driver = shutil.which("geckodriver") or shutil.which(cache / "gecko" / "bin" / "geckodriver")
    return shutil.which("firefox-esr") or shutil.which("firefox"), driver


def launch(name, downloads):
    """Start a browser without a window, that saves its downloads in a folder."""
    browser, driver = programs(name)
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = browser, True
    options.add_argument("--headless")
    if name == "chromium":
        # Chromium's sandbox does not start for root, as in a container.
        for argument in ("--no-sandbox", "--disable-dev-shm-usage", "--hide-scrollbars"):
            options.add_argument(argument)
        options.add_argument("--no-proxy-server")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(driver))
    settings = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "ui.useOverlayScrollbars": 1,
    }
    for setting, value in settings.items():
        options.set_preference(setting, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def set_window(browser, width, height):
    """Size the page itself, which a browser's smallest window would not let be a phone's."""
    viewport = {"width": width, "height": height}
    browser.browsing_context.set_viewport(browser.current_window_handle, viewport)
