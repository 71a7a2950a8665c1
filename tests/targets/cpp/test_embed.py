import numpy as np
import pytest

from core.targets.cpp import embed
from tests.targets.cpp.ports import WARNINGS, run

# Every pair of bytes, so that any escape meets any neighbour; then a long run without a zero.
DATA = np.arange(1 << 16, dtype="<u2").tobytes() + b"??/" * 30_000 + b"\0\0" + b"7"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_compiled_object_holds_the_very_bytes(compiler, tmp_path):
    source = b"".join(embed.definition("data", DATA, 64)) + (
        b"#include <stdio.h>\n"
        b'int main() { fwrite(&data, 1, %d, fopen("got", "wb")); return __alignof__(data); }\n'
        % len(DATA)
    )
    (tmp_path / "a.cpp").write_bytes(source)
    run(compiler, "-std=c++17", *WARNINGS, "a.cpp", cwd=tmp_path)
    run(tmp_path / "a.out", cwd=tmp_path, status=64)
    assert (tmp_path / "got").read_bytes() == DATA
    assert max(map(len, source.splitlines())) < 16_380
