"""The exported sources in someone else's build."""

import pytest

from tests.targets.cpp.ports import (
    WARNINGS,
    branched,
    convolutional,
    dense,
    exported,
    recurrent,
    run,
)

SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        (dense, "g++ -std=c++23 -O2 -ffast-math"),
        (dense, f"g++ -std=c++17 -O0 {SANITIZE}"),
        (dense, "clang++ -std=c++17 -O2 -DPORTGUI_MAX_ISA=1"),
        (convolutional, f"g++ -std=c++17 -O0 {SANITIZE}"),
        (convolutional, "clang++ -std=c++2b -O2 -ffast-math"),
        (convolutional, "g++ -std=c++17 -O2 -DPORTGUI_PLAIN"),
        (recurrent, "clang++ -std=c++17 -O0 -DPORTGUI_PLAIN"),
        (recurrent, "g++ -std=c++17 -O2 -DPORTGUI_MAX_ISA=0"),
        (branched, "clang++ -std=c++17 -O0"),
        (branched, f"g++ -std=c++23 -O0 {SANITIZE}"),
    ],
)
def test_it_builds_without_warnings_and_passes_its_self_test(kind, command, tmp_path):
    built = exported(kind)
    sources = [built.folder / "main.cpp", built.folder / f"{built.name}.cpp"]
    run(*command.split(), *WARNINGS, *sources, cwd=tmp_path)
    assert "self-test passed" in run(tmp_path / "a.out").stdout


def test_eight_threads_with_a_model_each_share_nothing(tmp_path):
    folder = exported(convolutional).folder
    (tmp_path / "a.cpp").write_text("""
        #include <pthread.h>
        #include "convolutional_net_threads.hpp"
        using namespace convolutional_net;
        static float x[256 * input_size];

        void* work(void*) {
          float y[2 * output_size];
          return Model().predict(x, y, 2) ? x : nullptr;
        }

        int main() {
          pthread_t threads[8];
          void* failed;
          for (pthread_t& thread : threads) pthread_create(&thread, nullptr, work, nullptr);
          for (pthread_t thread : threads) if (pthread_join(thread, &failed) || failed) return 1;
          float y[256 * output_size];
          return Team(3).predict(x, y, 24);
        }
    """)
    sources = ["a.cpp", folder / "convolutional_net.cpp"]
    run("g++", "-std=c++17", "-fsanitize=thread", "-I", folder, *sources, cwd=tmp_path)
    assert run(tmp_path / "a.out").stderr == ""


def test_two_folders_join_a_cmake_project(tmp_path):
    exports = [exported(kind, build=False, optimize="size") for kind in (dense, recurrent)]
    added = "".join(f'add_subdirectory("{item.folder}" {item.name})\n' for item in exports)
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\n{added}"
        "add_executable(user a.cpp)\ntarget_link_libraries(user dense_net recurrent_net)\n",
        encoding="utf-8",
    )
    (tmp_path / "a.cpp").write_text("""
        #include "dense_net_test.hpp"
        #include "recurrent_net_test.hpp"
        int main() {
          dense_net::Model first;
          recurrent_net::Model second;
          return dense_net::test::error(first) + recurrent_net::test::error(second) > 1e-4f;
        }
    """)
    run("cmake", "-B", "build", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    run(tmp_path / "build" / "user")


def test_the_folder_builds_alone_with_cmake(tmp_path):
    run("cmake", "-S", exported(dense, build=False, optimize="size").folder, "-B", tmp_path)
    run("cmake", "--build", tmp_path)
    assert "100% tests passed" in run("ctest", cwd=tmp_path).stdout


def test_the_smallest_pima_library_is_under_40_kb():
    built = exported(dense, optimize="size")
    assert (built.folder / "libdense_net.so").stat().st_size <= 40_000
    assert "self-test passed" in run(built.folder / built.name).stdout
