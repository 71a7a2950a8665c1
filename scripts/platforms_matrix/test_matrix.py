"""A dense, a convolutional and a recurrent model on each platform. scripts/platforms runs this."""

from pathlib import Path

import pytest

from core.job import Job
from core.targets.base import Missing
from core.targets.cpp import CppTarget
from core.targets.cpp.platforms import Platform
from tests.targets.cpp.ports import WARNINGS, convolutional, dense, exported, recurrent, run

HERE = Path(__file__).parent
CORTEX_M4 = (
    "arm-none-eabi-g++ -std=c++17 -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
    " -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections"
)
BOARD = "qemu-system-arm -M mps2-an386 -nodefaults -display none -semihosting -kernel"

each_model = pytest.mark.parametrize("kind", [dense, convolutional, recurrent])


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINEPREFIX", str(tmp_path_factory.mktemp("wine")))
        patch.setenv("WINEDEBUG", "-all")
        yield
        run("wineserver", "--wait")


def passes_self_test(*command, on):
    assert f"self-test passed on {on}" in run(*command, timeout=300).stdout


def check_cross_build(kind, name, instructions):
    built, platform = exported(kind, platform=name), Platform.named(name)
    program = built.folder / platform.program(built.name)
    passes_self_test(*platform.launcher(), program, on=instructions)
    inputs, _ = built.samples(37)
    measured = CppTarget().run(built.port, built.folder, built.toolchain, inputs, (1,), Job())
    assert built.measure_error(inputs, measured.outputs) <= built.port.self_test.tolerance
    return built


@each_model
@pytest.mark.parametrize("cpu", ["qemu64", "SandyBridge"])
def test_the_default_library_without_avx2(kind, cpu, tmp_path):
    built = exported(kind)
    library = built.folder / f"lib{built.name}.so"
    run("g++", "-std=c++17", built.folder / "main.cpp", library, cwd=tmp_path)
    emulator = ["qemu-x86_64", "-cpu", cpu, "-E", f"LD_LIBRARY_PATH={built.folder}"]
    passes_self_test(*emulator, tmp_path / "a.out", on="baseline")


@each_model
def test_linux_aarch64(kind):
    built = check_cross_build(kind, "linux-aarch64", "baseline")
    assert "AArch64" in run("readelf", "-h", built.folder / f"lib{built.name}.so").stdout


def test_linux_x86_64():
    check_cross_build(dense, "linux-x86_64", "")


@each_model
def test_windows(kind, wine):
    check_cross_build(kind, "windows-x86_64", "")


def test_the_windows_library_and_threads_serve_a_program(wine, tmp_path):
    built = exported(dense, platform="windows-x86_64")
    (tmp_path / "a.cpp").write_text("""
        #include <windows.h>
        #include "dense_net_threads.hpp"
        int main() {
          std::vector<float> x(8 * 100000, 1), alone(100000), shared(100000);
          dense_net::Model().predict(x.data(), alone.data(), 100000);
          return dense_net::Team(3).predict(x.data(), shared.data(), 100000) || alone != shared;
        }
    """)
    flags = ["-std=c++17", *WARNINGS, "-static", "-I", built.folder]
    library = built.folder / "libdense_net.dll.a"
    run("x86_64-w64-mingw32-g++", *flags, "a.cpp", library, cwd=tmp_path)
    run("wine", tmp_path / "a.exe", cwd=built.folder)


def test_mingw_gcc_keeps_to_the_baseline(wine, tmp_path):
    folder = exported(dense).folder
    sources = [folder / "main.cpp", folder / "dense_net.cpp"]
    run("x86_64-w64-mingw32-g++", "-std=c++17", "-O2", "-static", *WARNINGS, *sources, cwd=tmp_path)
    passes_self_test("wine", tmp_path / "a.exe", on="baseline")


def test_macos_builds_but_is_not_run():
    built = exported(dense, platform="macos-aarch64")
    for name in ("dense_net", "libdense_net.dylib"):
        assert (built.folder / name).read_bytes().startswith(b"\xcf\xfa\xed\xfe\x0c\0\0\1")
    inputs, _ = built.samples(1)
    result = CppTarget().run(built.port, built.folder, built.toolchain, inputs, (), Job())
    assert isinstance(result, Missing)


def firmware(source, built, folder):
    """Runs it on the board, and returns its flash, its static RAM and its deepest stack."""
    (folder / "firmware.cpp").write_text(source)
    sources = [HERE / "cortex_m4.cpp", "firmware.cpp", built.folder / f"{built.name}.cpp"]
    link = ["-nostdlib", "-Wl,--gc-sections", "-T", HERE / "cortex_m4.ld"]
    link += ["-lm", "-lc_nano", "-lgcc"]
    run(*CORTEX_M4.split(), *WARNINGS, "-I", built.folder, *sources, *link, cwd=folder)
    stack = run(*BOARD.split(), "a.out", cwd=folder, timeout=120).stderr.split()[-1]
    text, data, bss = map(int, run("arm-none-eabi-size", folder / "a.out").stdout.split()[6:9])
    return text + data, data + bss, int(stack)


@each_model
@pytest.mark.parametrize("optimize", ["size", "speed"])
def test_cortex_m4(kind, optimize, tmp_path):
    built = exported(kind, build=False, optimize=optimize)
    source = """
        #include "NAME_test.hpp"
        static char memory[NAME_MODEL_BYTES];
        int firmware() {
          NAME_model* handle = NAME_create_in(memory, sizeof memory);
          return !(NAME::test::error(handle->model) <= NAME::test::tolerance);
        }
    """
    firmware(source.replace("NAME", built.name), built, tmp_path)


def test_what_pima_adds_on_a_cortex_m4(tmp_path):
    built = exported(dense, build=False, optimize="size")
    source = """
        #include "dense_net.hpp"
        static dense_net::Model model;
        static const float x[8] = {};
        int firmware() { float y; return model.predict(x, &y); }
    """
    empty = firmware("int firmware() { return 0; }", built, tmp_path)
    flash, ram, stack = (
        b - a for a, b in zip(empty, firmware(source, built, tmp_path), strict=True)
    )
    print(f"flash {flash}, static RAM {ram}, stack {stack}; reported: {built.footprint}")
    assert flash <= 4096
    assert ram + stack <= 256
    assert ram == pytest.approx(built.footprint.scratch_bytes, rel=0.1)
    symbols = run("arm-none-eabi-nm", "-S", "-C", tmp_path / "a.out").stdout.splitlines()
    [(_, size, section, *_)] = [line.split() for line in symbols if "packed_weights" in line]
    assert section == "t"  # read-only
    assert int(size, 16) == pytest.approx(built.footprint.weight_bytes, rel=0.1)
