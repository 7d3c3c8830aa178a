"""Read Parquet, and the GIS formats that GDAL knows."""

import json
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from geotools.core.errors import InputError, listing
from geotools.tables.archives import ARCHIVES, member_names, open_archive, open_bytes, read_chunks
from geotools.tables.headers import positions_of

_BATCH_ROWS = 500_000
_PART = re.compile(r"\.parquet/[^/._][^/]*$", re.IGNORECASE)
_OWN_KEY = re.compile(r"(ogc_)?fid(_[0-9]+)?|_rowid_*", re.IGNORECASE)


def read_parquet(
    path: Path, columns: Collection[str] | None, header_only: bool
) -> Iterator[pd.DataFrame]:
    """Yield one or more batches of a Parquet or GeoParquet file, or of a data set in parts."""
    from pyarrow.parquet import ParquetFile

    try:
        parts = parquet_parts(path)
        if not parts:
            raise pa.ArrowInvalid("it holds no data.")
        first_schema = None
        for part, member in parts[: 1 if header_only else None]:
            with open_bytes(part, member) as opened:
                # Parquet is read from its end, and a zipped file can only be read from its start.
                file = ParquetFile(pa.BufferReader(opened.read()) if member else opened)
                first_schema = first_schema or file.schema_arrow
                if file.schema_arrow.names != first_schema.names:
                    raise pa.ArrowInvalid("its parts have different columns.")
                yield from _parquet_batches(file, columns, header_only)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def parquet_parts(path: Path) -> list[tuple[Path, str | None]]:
    """Return a file, or the parts that GBIF and Spark put in a folder ``*.parquet``, zipped or not.

    Some parts are empty files, and a name that starts with ``_`` marks one that is no data.
    """
    if path.suffix.lower() == ".zip":
        with open_archive(path) as archive:
            sizes = {name: archive.getinfo(name).file_size for name in member_names(path)}
        names = [name for name, size in sizes.items() if size and _PART.search(name)]
        return [(path, name) for name in sorted(names)]
    if not path.is_dir():
        return [(path, None)]
    files = (file for file in sorted(path.iterdir()) if file.name[0] not in "._")
    return [(file, None) for file in files if file.is_file() and file.stat().st_size]


def _parquet_batches(
    file: Any, columns: Collection[str] | None, header_only: bool
) -> Iterator[pd.DataFrame]:
    schema = file.schema_arrow
    geo = json.loads((schema.metadata or {}).get(b"geo", b"{}"))
    names = [name for name in schema.names if not name.startswith("__index_level_")]
    wanted = None if columns is None else [*columns, geo.get("primary_column", "geometry")]
    names = [names[position] for position in positions_of(names, wanted)]
    if header_only or not file.metadata.num_rows:
        yield _parquet_frame(schema.empty_table().select(names), geo)
        return
    for batch in file.iter_batches(_BATCH_ROWS, columns=names):
        yield _parquet_frame(batch, geo)


def _parquet_frame(batch: pa.Table | pa.RecordBatch, geo: dict[str, Any]) -> pd.DataFrame:
    frame = batch.to_pandas(ignore_metadata=True)
    for name, cells in zip(batch.schema.names, batch.columns, strict=True):
        # Whole numbers with a blank among them arrive as reals.
        if pa.types.is_signed_integer(cells.type) and cells.null_count:
            frame[name] = cells.to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    if not geo:
        return frame
    import geopandas as gpd

    name = geo["primary_column"]
    column = geo["columns"][name]
    if column["encoding"] != "WKB":
        raise pa.ArrowInvalid("its geometry is not WKB. Save it with that encoding.")
    # GeoParquet takes a CRS that is not mentioned to be longitude and latitude.
    crs = column.get("crs", "EPSG:4326")
    frame[name] = gpd.GeoSeries.from_wkb(frame[name], crs=crs, on_invalid="fix")
    return gpd.GeoDataFrame(frame, geometry=name)


def read_gis(
    path: Path, part: str | None, columns: Collection[str] | None, header_only: bool
) -> pd.DataFrame:
    """Read a layer. ``part`` names it, or for an archive the member that holds only one."""
    import pyogrio

    suffix = path.suffix.lower()
    member, layer = (part, None) if suffix in ARCHIVES else (None, part)
    _refuse_pointer(path, member)
    address = f"/vsi{suffix[1:]}/{path.resolve()}/{member}" if member else gdal_address(path)
    with _gdal_reading(path.name):
        # QGIS keeps styles in a table of this name.
        layers = [name for name, _ in pyogrio.list_layers(address) if name != "layer_styles"]
        layer = _layer_name(layers, layer, path.name)
        read = partial(_read_layer, address, layer, columns, header_only)
        is_shapefile = address.lower().endswith((".shp", ".dbf"))
        if is_shapefile and pyogrio.read_info(address)["encoding"] != "UTF-8":
            # It names no encoding. Only the route without Arrow notices a wrong one.
            with suppress(UnicodeDecodeError):
                return read(use_arrow=False, encoding="UTF-8")
            return read(use_arrow=False, encoding="CP1252")
        # Shapely has no curves, as in a MultiSurface. The route without Arrow straightens them.
        with suppress(NotImplementedError):
            return read(use_arrow=True)
        return read(use_arrow=False)


def _read_layer(
    address: str,
    layer: str,
    columns: Collection[str] | None,
    header_only: bool,
    use_arrow: bool,
    encoding: str | None = None,
) -> pd.DataFrame:
    import pyogrio

    info = pyogrio.read_info(address, layer=layer, encoding=encoding)
    fields = info["fields"].tolist()
    frame = pyogrio.read_dataframe(
        address,
        layer=layer,
        encoding=encoding,
        columns=[fields[position] for position in positions_of(fields, columns)],
        max_features=1 if header_only else None,
        fid_as_index=_is_users_key(info["fid_column"], fields),
        use_arrow=use_arrow,
        on_invalid="fix",
        # In UTC, an evening's record may fall on the next day.
        mixed_offsets_as_utc=False,
        # As reals, long identifiers beside a blank would lose their last digits.
        arrow_to_pandas_kwargs={"integer_object_nulls": True},
    )
    # Arrow takes a file's word for it that its text is UTF-8.
    for _, text in frame.select_dtypes("str").items():
        pa.array(text).validate(full=True)
    if _is_users_key(info["fid_column"], fields):
        frame.insert(0, info["fid_column"], frame.index)
    # Whole numbers with a blank among them arrive as objects, or without Arrow as reals.
    for field, dtype in zip(fields, info["dtypes"], strict=True):
        if str(dtype).startswith("int") and field in frame and frame[field].dtype.kind in "fO":
            frame[field] = frame[field].astype("Int64")
    return frame.iloc[:0] if header_only else frame


def gdal_address(path: Path) -> str:
    """Return a path for pyogrio, which would cut it at a "!" or ";" and open another file."""
    from pyogrio.util import vsi_path

    address = str(path.resolve())
    if vsi_path(address) != address:
        raise InputError(f"The path to {path.name} has a '!' or ';', which a layer's cannot have.")
    return address


def _is_users_key(key: str, fields: list[str]) -> bool:
    """Say whether a layer's key, which GDAL lists apart, is a column such as ``site_id``."""
    return bool(key) and key not in fields and not _OWN_KEY.fullmatch(key)


def _refuse_pointer(path: Path, member: str | None) -> None:
    """GDAL goes by a file's content, and two of its formats send it to other files or hosts."""
    head = next(read_chunks(path, member, 4096), b"") if path.is_file() else b""
    if b"<OGRVRTDataSource" in head or b"gdal_streamed_alg" in head:
        raise InputError(f"{path.name} only points to other data. Export them to a .gpkg file.")


def _layer_name(layers: list[str], named: str | None, file: str) -> str:
    if named is None and len(layers) == 1:
        return layers[0]
    if named in layers:
        return str(named)
    if not layers:
        raise InputError(f"{file} holds no layer.")
    problem = "has several layers:" if named is None else f"has no layer {named!r}; it has"
    raise InputError(
        f'{file} {problem} {listing(layers)}. Name one, as in "{file}|layername={layers[0]}".'
    )


@contextmanager
def _gdal_reading(name: str) -> Iterator[None]:
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured .M. geometry")
            # GeoJSON's column "id" need not be unique, and is read as it is.
            warnings.filterwarnings("ignore", "Several features with id")
            yield
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError, UnicodeError) as error:
        cause = str(error).partition("; It might help")[0]
        raise InputError(f"{name} cannot be read as a table or a layer: {cause}") from None
