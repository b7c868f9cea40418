"""Users' data as a table of exact numbers, from a file or from Python."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from regretcheck.bounds.errors import InputError

from . import tables
from .arrays import unfolded
from .certificates import FORMAT, MAX_BYTES, MAX_VALUES
from .numerals import exact
from .tables import Column, Table

_NOT_READ = (".xlsx", ".xls", ".ods", ".npz", ".pkl", ".pickle", ".pt", ".parquet", ".mat", ".rds", ".gz", ".zip")


def cells(values: Any) -> np.ndarray:
    """An array of `Cell`s. A float stands for the decimal that it prints as."""
    try:
        x = np.asanyarray(values, dtype=object if isinstance(values, list | tuple) else None)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"a {type(values).__name__} in the data is not an array of numbers: {error}") from None
    tables.check_size(len(x) if x.ndim else 0, x.size)
    if x.dtype == object and any(isinstance(v, list | tuple | np.ndarray) and np.shape(v[:1]) for v in x.flat[:1]):
        lengths = [len(v) if hasattr(v, "__len__") else 1 for v in x.flat]
        if (odd := next((k for k, n in enumerate(lengths) if n != lengths[0]), None)) is not None:
            raise InputError(f"row {odd + 1} has {lengths[odd]} entries, where row 1 has {lengths[0]}")
    read = (v if type(v) is Fraction else exact(str(v)) for v in x.flat)
    return np.fromiter(read, dtype=object, count=x.size).reshape(x.shape)


def table(data: Any, header: bool | None = None) -> Table:
    if isinstance(data, str | os.PathLike):
        return replace(_from_file(Path(data), header), files=(Path(data).absolute(),))
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if (names := getattr(getattr(data, "dtype", None), "names", None)) is not None or hasattr(data, "columns"):
        return Table([Column(str(name), cells(data[name])) for name in names or data.columns])
    if isinstance(data, list | tuple) and data and all(isinstance(record, Mapping) for record in data):
        keys = dict.fromkeys(key for record in data for key in record)
        return Table([Column(str(key), cells([record.get(key, "") for record in data])) for key in keys])
    x = cells(data)
    if not x.ndim:
        raise InputError(f"expected an array, a dict of arrays, a data frame or a path, and got {data!r:.60}")
    return Table([Column(None, column) for column in (x.T if x.ndim == 2 else [x])])


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    if isinstance(data.get("format"), str) and data["format"] == FORMAT:
        if data.get("classes"):
            raise InputError("this certificate holds classes of coordinates, which are no table of data. Use replay")
        parts = [part for key in ("sizes", "inputs") if isinstance(part := data.get(key), Mapping)]
        data = unfolded({name: x for part in parts for name, x in part.items()}, MAX_VALUES)
    # What pandas writes with orient="split", and by default.
    if {"columns", "data"} <= data.keys() <= {"columns", "data", "index"}:
        names, x = cells(data["columns"]), cells(data["data"])
        if x.ndim != 2 or names.shape != x.shape[1:]:
            raise InputError("its 'data' is not a list of rows with an entry for each of its 'columns'")
        return Table([Column(str(name), column) for name, column in zip(names, x.T, strict=True)])
    if data and all(isinstance(x, Mapping) for x in data.values()):
        index = dict.fromkeys(key for x in data.values() for key in x)
        if all(str(key).isdigit() for key in data) and not all(str(key).isdigit() for key in index):
            raise InputError('its outer keys may number the rounds or the columns. Save it with orient="split"')
        return Table([Column(str(name), cells([x.get(key, "") for key in index])) for name, x in data.items()])
    return Table([Column(str(name), cells(x)) for name, x in data.items()], rows=False)


def _from_file(path: Path, header: bool | None) -> Table:
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES} bytes")
        if suffix in _NOT_READ:
            raise InputError(f"a {suffix} file cannot be read. Save the data as CSV, JSON or .npy")
        if suffix == ".npy":
            return table(_npy(path))
        with path.open(encoding="utf-8-sig", newline="") as file:
            if suffix != ".json":
                return tables.read(file, header)
            document = json.load(
                file, parse_float=exact, parse_int=exact, parse_constant=str, object_pairs_hook=_object
            )
        if not isinstance(document, list | dict):
            raise InputError("it holds neither a list nor an object")
        return table(document)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as CSV in UTF-8") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"it is not JSON: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python's reader would keep only the last of two columns with one name."""
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise InputError(f"it has the key {twice[0]!r} twice in one object")
    return dict(pairs)


def _npy(path: Path) -> np.ndarray:
    try:
        # Mapped, so that a header cannot ask for more memory than the file holds. That never unpickles.
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"it is not a .npy file of plain numbers: {error}") from None
