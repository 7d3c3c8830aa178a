"""The Processing provider: one algorithm for each tool in the catalogue, and two to start with."""

from typing import Any

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import bundle
from .catalogue import read_tools
from .getting_started import SampleData, SetUp
from .tool_algorithm import ToolAlgorithm


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "geotools"

    def name(self) -> str:
        return "geotools"

    def icon(self) -> QIcon:
        return bundle.icon()

    def svgIconPath(self) -> str:
        return bundle.icon_path()

    def loadAlgorithms(self) -> None:
        for algorithm in (SetUp(), SampleData(), *map(ToolAlgorithm, read_tools())):
            self.addAlgorithm(algorithm)

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def isSupportedOutputValue(self, value: Any, parameter: Any, context: Any) -> tuple[bool, str]:
        """Leave that to the library: QGIS would refuse ``survey.gpkg|layername=cells``."""
        return True, ""

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson", "shp", "parquet", "csv", "xlsx", "tif"]

    def supportedOutputTableExtensions(self) -> list[str]:
        return ["gpkg", "csv", "xlsx", "parquet"]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]
