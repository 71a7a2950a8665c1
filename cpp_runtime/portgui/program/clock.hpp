// A clock for timing.
#pragma once

#include <time.h>

#ifdef _WIN32
#define NOMINMAX 1
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#endif

namespace {
namespace portgui {

inline double seconds() {
#if defined(_WIN32)
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return double(ticks.QuadPart) / double(rate.QuadPart);
#elif defined(CLOCK_MONOTONIC)
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return double(now.tv_sec) + double(now.tv_nsec) * 1e-9;
#else
  return double(clock()) / CLOCKS_PER_SEC;
#endif
}

}  // namespace portgui
}  // namespace
