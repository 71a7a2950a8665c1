"""The C and C++ interfaces, as users' programs call them."""

import numpy as np
import pytest

from core.graph import evaluate
from tests.targets.cpp.ports import (
    WARNINGS,
    against_library,
    branched,
    convolutional,
    dense,
    export,
    exported,
    port_of,
    recurrent,
    run,
)

CHECK = """
#include <cstdio>
#include <cstdlib>
#define CHECK(x) if (!(x)) { std::printf("line %d: %s\\n", __LINE__, #x); std::exit(1); }
"""


def test_four_models_serve_one_program(tmp_path):
    source = """
        #include <cmath>
        #include <utility>
        #include <vector>
        #include "branched_net.hpp"
        #include "convolutional_net_test.hpp"
        #include "dense_net_test.hpp"
        #include "recurrent_net.hpp"

        static_assert(dense_net::input_size == 8 && convolutional_net::input_shape[1] == 19);
        static_assert(branched_net::outputs[1].shape[2] == 2 && branched_net::input_count == 2);

        void classifier() {
          dense_net::Model model;
          float x[16] = {1, 2, 3}, y[2];
          CHECK(model.predict(x, y, 2) == 0);
          CHECK(model.classify(x) == (y[0] > 0.5f));
          CHECK(model.predict(x, y, 0) == dense_net_BAD_BATCH);
          CHECK(model.predict(nullptr, y, 1) == dense_net_NULL_POINTER);
          CHECK(dense_net_predict(nullptr, nullptr, nullptr, 1) == dense_net_NULL_POINTER);
          x[0] = NAN;
          CHECK(model.classify(x) == -1);
        }

        void memory() {
          using namespace convolutional_net;
          static_assert(sizeof(Model) < 100);
          std::vector<char> block(memory_bytes + 1);
          Model supplied(block.data() + 1, memory_bytes), starved(block.data(), memory_bytes - 1);
          CHECK(test::error(supplied) <= test::tolerance);
          float x[input_size] = {}, y[output_size];
          CHECK(starved.predict(x, y) == convolutional_net_NO_MEMORY && starved.classify(x) == -1);
          std::vector<Model> models(1);
          models.resize(9);
          models[1] = std::move(models[0]);
          CHECK(test::error(models[1]) <= test::tolerance);
        }

        void stream() {
          recurrent_net::Model model;
          float x[12] = {1, 2, 3, 4, 5, 6}, apart[4], together[4];
          CHECK(model.predict(x, apart, 2) == recurrent_net_BAD_BATCH);
          CHECK(model.predict(x, apart, 1) == 0 && model.predict(x + 6, apart + 2, 1) == 0);
          model.reset();
          CHECK(model.stream(x, together, 2) == 0);
          for (int i = 0; i < 4; ++i) CHECK(apart[i] == together[i]);
          CHECK(model.predict(x, together) == 0 && together[0] != apart[0]);
        }

        void tokens() {
          branched_net::Model model;
          double x[30] = {}, y0[12], y1[30];
          for (double id : {-1.0, 10.0, 1e300, double(NAN), double(INFINITY)}) {
            double ids[] = {0, 9, id, 1};
            CHECK(model.predict(ids, x, y0, y1, 1) == branched_net_BAD_TOKEN);
          }
        }

        int main() { classifier(); memory(); stream(); tokens(); }
    """
    exports = map(exported, (dense, convolutional, recurrent, branched))
    run(against_library(CHECK + source, tmp_path, *exports))


def test_predict_allocates_nothing(tmp_path):
    source = """
        #include "convolutional_net_test.hpp"
        #include "dense_net_test.hpp"
        #include "recurrent_net_test.hpp"

        int allocations;
        #define COUNT(name, formal, actual) \\
          extern "C" void* __libc_##name formal; \\
          extern "C" void* name formal noexcept { ++allocations; return __libc_##name actual; }
        COUNT(malloc, (size_t a), (a))
        COUNT(calloc, (size_t a, size_t b), (a, b))
        COUNT(realloc, (void* a, size_t b), (a, b))
        COUNT(memalign, (size_t a, size_t b), (a, b))
        extern "C" void* aligned_alloc(size_t a, size_t b) noexcept { return memalign(a, b); }

        int main() {
          allocations = 0;
          convolutional_net::Model large;
          CHECK(allocations == 1);
          dense_net::Model small;
          recurrent_net::Model stateful;
          CHECK(convolutional_net::test::error(large) < 1e-4f);
          CHECK(dense_net::test::error(small) < 1e-4f);
          CHECK(recurrent_net::test::error(stateful) < 1e-4f);
          CHECK(allocations == 1);
        }
    """
    exports = map(exported, (dense, convolutional, recurrent))
    run(against_library(CHECK + source, tmp_path, *exports))


def test_threads_give_identical_answers(tmp_path):
    source = """
        #include "branched_net_threads.hpp"
        #include "dense_net_threads.hpp"

        int main() {
          for (size_t batch : {1, 1000, 100003}) {
            std::vector<float> x(batch * 8), alone(batch), shared(batch);
            for (float& value : x) value = float(std::rand() % 200 - 100) / 50;
            CHECK(dense_net::Model().predict(x.data(), alone.data(), batch) == 0);
            for (size_t threads : {0, 2, 3, 64}) {
              CHECK(dense_net::Team(threads).predict(x.data(), shared.data(), batch) == 0);
              CHECK(alone == shared);
            }
          }
          double ids[4] = {10}, x[30] = {}, y0[12], y1[30];
          CHECK(branched_net::Team(2).predict(ids, x, y0, y1, 1) == branched_net_BAD_TOKEN);
          CHECK(branched_net::Team(2).predict(ids, x, y0, y1, 0) == branched_net_BAD_BATCH);
        }
    """
    exports = map(exported, (dense, branched))
    run(against_library(CHECK + source, tmp_path, *exports, flags=["-pthread"]))


def test_the_c_header_is_c99(tmp_path):
    built = exported(convolutional)
    (tmp_path / "a.c").write_text("""
        #include "convolutional_net.h"
        static char memory[convolutional_net_MODEL_BYTES + 1];
        static float x[22 * 19 * 3], y[3];
        int main(void) {
          const float* inputs[] = {x};
          float* outputs[] = {y};
          convolutional_net_model* model =
              convolutional_net_create_in(memory + 1, sizeof memory - 1);
          if (convolutional_net_create_in(memory, 100)) return 1;
          if (convolutional_net_predict(model, inputs, outputs, 1)) return 2;
          convolutional_net_destroy(model);
          return y[0] + y[1] + y[2] < 0.999f;
        }
    """)
    library = built.folder / "libconvolutional_net.so"
    run("gcc", "-std=c99", *WARNINGS, "-I", built.folder, "a.c", library, cwd=tmp_path)
    run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": str(built.folder)})


def test_a_kerasify_program_takes_retrained_weights(tmp_path):
    source = """
        #include "keras_model.hpp"

        bool is_one(float value) { KASSERT_EQ(value, 1, 1e-6); return true; }

        int main(int, char** argv) {
          CHECK(is_one(1) && !is_one(2));
          KerasModel model;
          Tensor in(8), narrow(7), out;
          in.data_ = std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8};
          CHECK(!model.LoadModel("absent") && !model.Apply(&in, &out));
          CHECK(model.LoadModel(argv[1]) && !model.Apply(&narrow, &out));
          CHECK(model.Apply(&in, &out) && out.dims_ == std::vector<int>{1});
          printf("%f", out(0));
          Tensor image(2, 3, 4);
          CHECK(&image(1, 2, 3) == &image.data_.back());
        }
    """
    retrained = export(port_of(dense, seed=2), "cpp", tmp_path / "cpp", build=False)
    program = against_library(CHECK + source, tmp_path, exported(dense))
    [wanted] = evaluate(retrained.port.graph, [np.arange(1, 9)[None]])
    printed = run(program, retrained.folder / "dense_net.weights").stdout
    assert float(printed) == pytest.approx(wanted.item(), abs=1e-5)


def test_the_library_needs_only_libc_and_libm():
    built = exported(convolutional)
    lines = run("readelf", "-d", built.folder / "libconvolutional_net.so").stdout.splitlines()
    needed = {line.partition("[")[2].partition(".")[0] for line in lines if "NEEDED" in line}
    assert needed <= {"libc", "libm"}
