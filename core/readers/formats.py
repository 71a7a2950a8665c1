"""Tells files apart by their content. Extensions mislead."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from core.errors import Refusal
from core.readers.compression import unpack

type Format = Literal[
    "hdf5", "keras archive", "json", "pickle", "table", "workbook", "npy", "npz", "mat",
    "empty", "lfs", "web page", "saved model", "folder", "onnx", "tflite", "pytorch", "skops",
    "zip", "unknown",
]  # fmt: skip

DATA_FORMATS = ("table", "workbook", "npy", "npz", "mat")
_HEAD_BYTES = 4096
_SIGNATURES: dict[bytes, Format] = {
    rb"\Z": "empty",
    rb"\x89HDF\r\n": "hdf5",
    rb"PK\x03\x04": "zip",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"\x93NUMPY": "npy",
    rb"MATLAB \d\.\d MAT-file": "mat",
    rb"version https://git-lfs": "lfs",
    rb"(?i)\s*<(!doctype html|html)": "web page",
    rb'(\xef\xbb\xbf)?\s*"?\{': "json",
    rb"\x80\x02\x8a\x0al\xfc\x9cF": "pytorch",
    rb"\x80[\x02-\x05]|\(*c[\w.]+\n\w+\n[pq]|\([dl]p\d+\n|[}\]]q[\0\1]": "pickle",
    rb"....TFL3": "tflite",
    rb"\x08\x01\x12": "saved model",
    rb"\x08[\x03-\x10][\x12\x1a\x3a]": "onnx",
    rb"\xff\xfe|\xfe\xff|[^\0-\x08\x0e-\x19]+\Z": "table",
}
_MEMBERS: dict[str, Format] = {
    r"(.*/)?config\.json": "keras archive",
    r"xl/workbook\..*|content\.xml": "workbook",
    r"schema\.json": "skops",
    r".*/data\.pkl": "pytorch",
    r"(.*/)?saved_model\.pb": "saved model",
    r".*\.npy": "npz",
}


def detect(path: Path) -> Format:
    """A compressed pickle or table counts as what it holds."""
    try:
        if path.is_dir():
            return "saved model" if any(path.glob("saved_model.pb*")) else "folder"
        if path.exists() and not path.is_file():
            raise Refusal(f"{path} is not a regular file. Save its content to a file first.")
        head = unpack(path, _HEAD_BYTES)
        found = (kind for sign, kind in _SIGNATURES.items() if re.match(sign, head, re.DOTALL))
        kind: Format = next(found, "unknown")
        return _zip_format(path) if kind == "zip" else kind
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def _zip_format(path: Path) -> Format:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Refusal(f"{path} is a damaged archive ({error}). Copy or save it again.") from None
    for pattern, kind in _MEMBERS.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return kind
    return "zip"
