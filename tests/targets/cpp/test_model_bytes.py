"""NAME_MODEL_BYTES holds a model of any size, under any ABI."""

from dataclasses import replace

import pytest

from core.targets.cpp import sources
from tests.targets.cpp.ports import dense, port_of, run

INLINE_LIMIT_BYTES = 16 << 10


@pytest.fixture(scope="module")
def sweep_source(tmp_path_factory):
    """Includes a header for each block size modulo the alignment, inline and external."""
    directory = tmp_path_factory.mktemp("sweep")
    lines = []
    for precision in "float32", "float64":
        for optimize in "speed", "size":
            context = sources.context(
                replace(port_of(dense, optimize=optimize), precision=precision)
            )
            limit = INLINE_LIMIT_BYTES // context["memory"].value_bytes
            for value_count in *range(1, 34), *range(limit - 16, limit + 17):
                name = f"{precision}_{optimize}_{value_count}"
                memory = replace(context["memory"], values=value_count)
                values = context | {"name": name, "memory": memory}
                sources.write_templates(directory, "cpp", ["NAME.h", "NAME.hpp"], values)
                block = "0" if memory.is_inline else f"{name}::memory_bytes"
                lines += [f'#include "{name}.hpp"', f"CHECK({name}, {block})"]
    check = (
        "#define CHECK(name, block) static_assert("
        "alignof(name##_model) + sizeof(name##_model) + block RELATION name##_MODEL_BYTES);"
    )
    (directory / "sweep.cpp").write_text("\n".join([check, *lines, ""]))
    return directory / "sweep.cpp"


@pytest.mark.parametrize(
    "command",
    [
        "g++ -DRELATION===",  # a 64-bit hosted build uses every byte
        "g++ -DRELATION=<= -DPORTGUI_HOSTED=0",
        "clang++ -DRELATION=<= --target=i686-linux-gnu",
        "clang++ -DRELATION=<= --target=armv7-linux-gnueabihf",
        "clang++ -DRELATION=<= --target=thumbv7em-none-eabi",
        "clang++ -DRELATION=<= --target=arm64-apple-macos",
        "clang++ -DRELATION=<= --target=x86_64-pc-windows-msvc",
        "clang++ -DRELATION=<= --target=i686-pc-windows-msvc",
        "clang++ -DRELATION=<= --target=wasm32-wasi",
    ],
)
def test_model_bytes_covers_the_layout(command, sweep_source):
    run(*command.split(), "-std=c++17", "-ffreestanding", "-fsyntax-only", sweep_source)
