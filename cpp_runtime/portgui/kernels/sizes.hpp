// Counts that the compiler knows, or knows a bound of, and arithmetic on them.
#pragma once

namespace {
namespace portgui {

// Packed weights have rows of a whole number of cache lines, which suits every vector width.
#ifdef PORTGUI_SCALAR
constexpr size_t kLine = 1;
#else
constexpr size_t kLine = 64 / sizeof(T);
#endif

constexpr size_t kFewestInTile = 8;

constexpr size_t lesser(size_t a, size_t b) { return a < b ? a : b; }
constexpr size_t greater(size_t a, size_t b) { return a < b ? b : a; }
constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
constexpr size_t whole_lines(size_t values) { return ceil_div(values, kLine) * kLine; }

template <size_t N>
struct Fixed {
  static constexpr size_t least = N;
  static constexpr bool fixed = true;
  constexpr operator size_t() const { return N; }
};

template <size_t N>
struct AtLeast {
  static constexpr size_t least = N;
  static constexpr bool fixed = false;
  size_t count;
  constexpr operator size_t() const { return count; }
};

template <size_t Factor, size_t N>
constexpr Fixed<Factor * N> times(Fixed<N>) {
  return {};
}

template <size_t Factor, size_t N>
constexpr AtLeast<Factor * N> times(AtLeast<N> n) {
  return {Factor * n.count};
}

// How many lanes of a vector are loaded or stored: all, or the first `count`.
struct Whole {};
struct Part {
  size_t count;
};

}  // namespace portgui
}  // namespace
