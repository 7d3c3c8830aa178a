"""Renew the pictures in docs/qgis.md from a real QGIS.

Usage: python -m scripts.qgis_pictures
"""

import tempfile
from pathlib import Path

from PIL import Image

from scripts.qgis_driver import Profile

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        profile = Profile(Path(scratch))
        with profile.desktop(Path(__file__).with_name("qgis_scenes.py")) as qgis:
            qgis.sample_data(IMAGES / "qgis_atlas.png")
            qgis.dialog(IMAGES / "qgis_dialog.png")
            qgis.model(profile.plugin / "models" / "richness_map.model3", IMAGES / "qgis_model.png")
    for picture in IMAGES.glob("qgis_*.png"):
        Image.open(picture).convert("RGB").quantize(256).save(picture, optimize=True)
