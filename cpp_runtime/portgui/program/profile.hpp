// Times each step of the engine. Only portgui's check uses this; it is not exported.
#pragma once

#include <stdint.h>

#include "clock.hpp"
#include "rows.hpp"

namespace {
namespace portgui {
namespace profile {

// Zeroed and aligned memory that is never freed.
inline net::real* lasting(size_t values) {
  const auto address = reinterpret_cast<uintptr_t>(calloc(values + 64, sizeof(net::real)));
  if (!address) fail("there is not enough memory");
  return reinterpret_cast<net::real*>((address + 63) / 64 * 64);
}

template <size_t steps>
class Stopwatch {
 public:
  // Ends the running step and starts another. `steps` stands for the time outside them all.
  __attribute__((noinline)) void enter(size_t step) {
    const double now = seconds();
    spent_[running_] += now - since_ - overhead_;
    since_ = now;
    running_ = step;
  }

  // Prints each step's least time over several rounds.
  template <class Run>
  void report(const char* path, size_t batch, Run run) {
    Inputs given, x;
    Outputs y;
    given.read(path);
    x.repeat(given, batch);
    y.resize(batch);
    calibrate();
    double least[steps];
    const double end = seconds() + 0.05;
    for (size_t round = 0; round < 2 || seconds() < end; ++round) {
      memset(spent_, 0, sizeof spent_);
      run(x.from(0), y.from(0), batch);
      enter(steps);
      for (size_t i = 0; i < steps; ++i)
        least[i] = round && least[i] < spent_[i] ? least[i] : spent_[i];
    }
    for (double time : least) printf("%g\n", time);
  }

 private:
  void calibrate() {
    double least = 1;
    for (int round = 0; round < 50; ++round) {
      enter(steps);
      spent_[steps] = 0;
      for (int i = 0; i < 100; ++i) enter(steps);
      if (spent_[steps] < least) least = spent_[steps];
    }
    overhead_ = least / 100;
  }

  double spent_[steps + 1] = {}, since_ = 0, overhead_ = 0;
  size_t running_ = steps;
};

}  // namespace profile
}  // namespace portgui
}  // namespace
