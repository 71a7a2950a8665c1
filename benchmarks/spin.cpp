// spin BATCH THREADS ROWS: answers the ROWS samples of the file x into the file y, then prints the
// best seconds per sample. Each call sees other samples than the last.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#if __has_include("ported_threads.hpp")
#include "ported_threads.hpp"
#define HAS_THREADS
#else
#include "ported.hpp"
#endif

using Values = std::vector<ported::real>;

static double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Model>
static int spin(Model& model, size_t batch, size_t given) {
  const size_t rows = std::max(given, batch);
  Values x(rows * INPUT_SIZE), y(rows * OUTPUT_SIZE);
  FILE* file = std::fopen("x", "rb");
  if (!file || std::fread(x.data(), sizeof x[0], given * INPUT_SIZE, file) == 0) return 1;
  for (size_t i = given * INPUT_SIZE; i < x.size(); ++i) x[i] = x[i - given * INPUT_SIZE];
  for (size_t row = 0; row + batch <= rows; row += batch) {
    if (model.predict(&x[row * INPUT_SIZE], &y[row * OUTPUT_SIZE], batch)) return 1;
  }
  file = std::fopen("y", "wb");
  std::fwrite(y.data(), sizeof y[0], given * OUTPUT_SIZE, file);
  std::fclose(file);

  double best = 1e9;
  const double end = now() + 0.3;
  for (size_t calls = 1, row = 0, laps = 0; laps < 3 || now() < end; ++laps) {
    const double start = now();
    for (size_t i = 0; i < calls; ++i, row = row + 2 * batch > rows ? 0 : row + batch) {
      model.predict(&x[row * INPUT_SIZE], y.data(), batch);
    }
    const double lap = now() - start;
    if (lap < 1e-3) {
      calls *= 2;
    } else {
      best = std::min(best, lap / double(calls * batch));
    }
  }
  std::printf("%g\n", best);
  return 0;
}

int main(int, char** arguments) {
  const size_t batch = std::atol(arguments[1]), rows = std::atol(arguments[3]);
#ifdef HAS_THREADS
  if (const size_t threads = std::atol(arguments[2]); threads > 1) {
    ported::Team team(threads);
    return spin(team, batch, rows);
  }
#endif
  static ported::Model model;
  return spin(model, batch, rows);
}
