"""Packs a jar whose bytes depend only on its contents."""

import shutil
import textwrap
import zipfile
from pathlib import Path

from core.targets.java.classes import Classes


def write_jar(path: Path, package: str, classes: Classes, resources: list[Path]) -> None:
    """Resources go inside the package, so that several models share one class path."""
    headers = [
        "Manifest-Version: 1.0",
        f"Main-Class: {package}.Main",
        f"Automatic-Module-Name: {package}",
    ]
    lines = (
        line
        for header in headers
        for line in textwrap.wrap(header, 70, subsequent_indent=" ", drop_whitespace=False)
    )
    manifest = "".join(f"{line}\r\n" for line in lines).encode()
    with zipfile.ZipFile(path, "w") as jar:
        for name, content in [("META-INF/MANIFEST.MF", manifest), *sorted(classes.items())]:
            jar.writestr(_entry(name, len(content)), content, zipfile.ZIP_DEFLATED)
        # Stored: deflating base64 would save a quarter, and slow every export and every load.
        for resource in resources:
            entry = _entry(f"{package.replace('.', '/')}/{resource.name}", resource.stat().st_size)
            with resource.open("rb") as source, jar.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def _entry(name: str, size: int) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name, (2000, 1, 1, 0, 0, 0))
    entry.file_size = size
    entry.create_system, entry.external_attr = 3, 0o100644 << 16  # a plain Unix file, everywhere
    return entry
