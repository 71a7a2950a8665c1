// Prints the core's peak float32 multiply-adds per second. Build with -O3 -march=native.
#include <algorithm>
#include <chrono>
#include <cstdio>

#ifdef __AVX512F__
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
typedef float V __attribute__((vector_size(4 * kLanes)));

int main() {
  constexpr int chains = 12, rounds = 20000;
  volatile float given = 0.5f;
  double best = 0;
  for (int lap = 0; lap < 3000; ++lap) {
    const V factor = given - V{};
    V sums[chains];
    for (V& sum : sums) sum = given - V{};
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < rounds; ++i) {
      for (V& sum : sums) sum = sum * factor + factor;
    }
    for (const V& sum : sums) given = sum[0] * 0.5f;
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, chains * rounds * kLanes / seconds.count());
  }
  std::printf("%g\n", best);
}
