"""What a reader does with a page, in any browser."""

import base64
import io
import json
import re
import subprocess
import zlib
from importlib.resources import files

import numpy as np
import pandas as pd
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.browsers import set_window

PHONE = {"width": 360, "height": 740}
SETTLED = """const done = arguments[0];
const moving = '[aria-busy=true], .leaflet-zoom-anim, .leaflet-pan-anim';
const isBusy = () => document.querySelector(moving)
  || (document.querySelector('#panes') && !document.querySelector('.pane'));
let quiet = 0;
const look = () => (quiet = isBusy() ? 0 : quiet + 1) > 2 ? done() : requestAnimationFrame(look);
look();"""


def data_of(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.DOTALL)[1])


def texts_of(html):
    """Return what the popups of a map's first layer hold, read from the file itself."""

    def unpacked(width, packed):
        planes = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8)
        return planes.reshape(width, -1).T.copy().view(f"<i{width}").ravel()

    fields = data_of(html)["layers"][0]["fields"]
    return {f["column"]: np.array(f["texts"])[unpacked(**f["codes"])] for f in fields}


def numbers_of(html):
    return {name: pd.to_numeric(texts, errors="coerce") for name, texts in texts_of(html).items()}


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def where(picture, colour):
    """Return the rows and the columns of a picture's pixels of one colour."""
    wanted = np.array(list(bytes.fromhex(colour[1:])))
    return np.nonzero((np.abs(picture - wanted) <= 2).all(axis=2))


class Reader:
    """An open page. ``errors`` and ``requested`` gather what it logs and asks for."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.errors, self._asked = browser, downloads, [], []
        browser.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))
        browser.script.add_console_message_handler(lambda entry: self.errors.append(entry.text))
        browser.network.add_event_handler("before_request_sent", self._asked.append)

    @property
    def requested(self):
        urls = [(e if isinstance(e, dict) else vars(e))["request"]["url"] for e in self._asked]
        return [
            url
            for url in urls
            if not url.startswith(("data:", "blob:", "about:", "file:", self.home))
        ]

    def forget(self):
        self.errors.clear()
        self._asked.clear()

    def open(self, url, width=900, height=700):
        self.home = url.partition("#")[0]
        self.browser.get("about:blank")
        set_window(self.browser, width, height)
        self.browser.get(url)
        return self.settled()

    def settled(self):
        self.browser.execute_async_script(SETTLED)
        return self

    def until(self, condition):
        return WebDriverWait(self.browser, 20, 0.05).until(lambda _: condition())

    def evaluate(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def _each(self, selector, expression):
        shown = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.evaluate(f"{shown}.map(e => {expression})", selector)

    def texts(self, selector):
        return self._each(selector, "e.innerText.trim()")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def boxes(self, selector):
        return self._each(selector, "e.getBoundingClientRect().toJSON()")

    def click(self, selector, text=None):
        """Click the first element, or the first with a text, and wait for the page to follow."""
        next(e for e in self.all(selector) if text is None or text in e.text).click()
        return self.settled()

    def choose(self, selector, text, number=0):
        select = Select(self.all(selector)[number])
        select.select_by_index([o.get_property("text") for o in select.options].index(text))
        return self.settled()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        return self.settled()

    def tap(self, pixel, pointer="mouse"):
        actions = ActionBuilder(self.browser, PointerInput(pointer, pointer), duration=0)
        actions.pointer_action.move_to_location(*map(round, pixel)).pointer_down().pointer_up()
        actions.perform()
        return self.settled()

    def drag(self, start, end):
        actions = ActionBuilder(self.browser, PointerInput("mouse", "mouse"), duration=0)
        hand = actions.pointer_action.move_to_location(*map(round, start)).pointer_down()
        for step in np.linspace(start, end, 4)[1:]:
            hand.move_to_location(*map(round, step))
        # A pause, so that the map does not glide on.
        hand.pause(0.2).pointer_up()
        actions.perform()
        return self.settled()

    def popup(self):
        """Return each section of the open popup, as its heading and its values by name."""
        self.until(lambda: self.texts(".popup section"))
        rows = "[...e.querySelectorAll('tr')].map(row => [...row.cells].map(c => c.textContent))"
        found = self._each(".popup section", f"[e.querySelector('h2')?.textContent, {rows}]")
        return [(heading, dict(values)) for heading, values in found]

    def screen(self):
        return pixels(self.settled().browser.get_screenshot_as_png())

    def printed(self):
        """Return the page on A4 paper: a picture of each sheet, and their text."""
        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        pdf = base64.b64decode(self.browser.print_page(options))
        subprocess.run(["pdftoppm", "-r", "80", "-png", "-", self.downloads / "sheet"], input=pdf)
        sheets = sorted(self.downloads.glob("sheet*.png"))
        pictures = [pixels(sheet.read_bytes()) for sheet in sheets]
        for sheet in sheets:
            sheet.unlink()
        text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout
        return pictures, " ".join(text.decode().split())

    def saved_picture(self):
        self.click("#save")
        (file,) = self.until(lambda: [f for f in self.downloads.glob("*.png") if f.stat().st_size])
        self.until(lambda: b"IEND" in file.read_bytes()[-12:])
        picture = pixels(file.read_bytes())
        file.unlink()
        return picture

    def barriers(self):
        """Return the serious and critical faults that axe-core finds."""
        self.browser.execute_script(
            (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
        )
        run = "axe.run({resultTypes: ['violations']}).then(r => arguments[0](r.violations))"
        return [
            (fault["id"], fault["nodes"][0]["html"][:200])
            for fault in self.browser.execute_async_script(run)
            if fault["impact"] in ("serious", "critical")
        ]
