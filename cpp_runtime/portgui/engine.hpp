// Compiles a model's layers once for each kind of CPU, and picks one of them at run time.
//
// Define PORTGUI_LAYERS (the file that lists the layers) and PORTGUI_REAL (float or double) first.
// Everything has internal linkage, so models from different exports link into one program.
//
//   PORTGUI_MAX_ISA   0: baseline only, 1: up to AVX2, 2 (default): up to AVX-512
//   PORTGUI_ONLY_ISA  compile that one level alone
//   PORTGUI_PLAIN     standard C++ instead of the vector extensions of GCC and Clang
//   PORTGUI_SCALAR    one value at a time, for the smallest code
//   PORTGUI_STEP(i)   runs before step i, for profiling
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PORTGUI_PASTE_NOW(a, b) a##b
#define PORTGUI_PASTE(a, b) PORTGUI_PASTE_NOW(a, b)
#define PORTGUI_BYTES_float 4
#define PORTGUI_BYTES_double 8
#define PORTGUI_BYTES PORTGUI_PASTE(PORTGUI_BYTES_, PORTGUI_REAL)

#if !defined(PORTGUI_PLAIN) && (defined(PORTGUI_SCALAR) || !defined(__GNUC__))
#define PORTGUI_PLAIN
#endif

// MinGW GCC spills AVX registers to misaligned addresses (GCC bug 54412).
#if defined(PORTGUI_PLAIN) || !defined(__x86_64__) || (defined(_WIN32) && !defined(__clang__))
#define PORTGUI_HAS_ISA(level) ((level) == 0)
#elif defined(PORTGUI_ONLY_ISA)
#define PORTGUI_HAS_ISA(level) ((level) == PORTGUI_ONLY_ISA)
#elif defined(PORTGUI_MAX_ISA)
#define PORTGUI_HAS_ISA(level) ((level) <= PORTGUI_MAX_ISA)
#else
#define PORTGUI_HAS_ISA(level) 1
#endif

#ifndef PORTGUI_STEP
#define PORTGUI_STEP(index)
#endif

// Kernels rely on these to keep their tiles in registers at plain -O2.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define PORTGUI_INLINE __attribute__((always_inline)) inline
#define PORTGUI_APART __attribute__((noinline))
#define PORTGUI_LAMBDA __attribute__((always_inline)) PORTGUI_TARGET
#ifdef PORTGUI_SCALAR
#define PORTGUI_UNROLL
#elif defined(__clang__)
#define PORTGUI_UNROLL _Pragma("unroll")
#else
#define PORTGUI_UNROLL _Pragma("GCC unroll 16")
#endif
#else
#define PORTGUI_INLINE inline
#define PORTGUI_APART
#define PORTGUI_LAMBDA PORTGUI_TARGET
#define PORTGUI_UNROLL
#endif

namespace {
namespace portgui {

using T = PORTGUI_REAL;

// Returns 0, or 1 for an id or integer out of range. A stateful model takes the rows as
// consecutive calls.
using Run = int(const T* weights, T* scratch, T* state, const T* const* inputs, T* const* outputs,
                size_t batch);

}  // namespace portgui
}  // namespace

#include "kernels/sizes.hpp"

#if PORTGUI_HAS_ISA(0)
#define PORTGUI_ISA 0
#define PORTGUI_TARGET
#include "instance.hpp"
#endif

#if PORTGUI_HAS_ISA(1)
#define PORTGUI_ISA 1
#define PORTGUI_TARGET __attribute__((target("avx2,fma")))
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
#include "instance.hpp"
#endif

#if PORTGUI_HAS_ISA(2)
#define PORTGUI_ISA 2
#define PORTGUI_TARGET __attribute__((target("avx512f,avx512dq,fma")))
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,fma")
#endif
#include "instance.hpp"
#endif

namespace {
namespace portgui {

// The highest level that this CPU and its operating system support.
inline int supported_level() {
#if PORTGUI_HAS_ISA(1) || PORTGUI_HAS_ISA(2)
  unsigned a, b, c, d;
  const auto cpuid = [&](unsigned leaf) {
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0));
  };
  const auto all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  cpuid(0);
  if (a < 7) return 0;
  cpuid(1);
  if (!all(c, 1u << 12 | 1u << 27 | 1u << 28)) return 0;  // FMA, XGETBV, AVX
  unsigned saved;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  cpuid(7);
  if (!all(saved, 0x06) || !all(b, 1u << 5)) return 0;        // AVX2
  return all(saved, 0xe6) && all(b, 3u << 16) ? 2 : 1;        // AVX-512 F and DQ
#else
  return 0;
#endif
}

struct Choice {
  Run* run;
  const char* name;
};

inline Choice best() {
  // A virtual machine takes microseconds to answer CPUID, so the answer is kept.
#if PORTGUI_HAS_ISA(1) || PORTGUI_HAS_ISA(2)
  static int known = -1;
  int level = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (level < 0) __atomic_store_n(&known, level = supported_level(), __ATOMIC_RELAXED);
#endif
#if PORTGUI_HAS_ISA(2)
  if (level >= 2) return {level2::run, "AVX-512"};
#endif
#if PORTGUI_HAS_ISA(1)
  if (level >= 1) return {level1::run, "AVX2"};
#endif
#if PORTGUI_HAS_ISA(0)
  return {level0::run, "baseline"};
#else
  return {nullptr, "none"};
#endif
}

inline Run* choose() { return best().run; }
inline const char* instruction_set() { return best().name; }

}  // namespace portgui
}  // namespace
