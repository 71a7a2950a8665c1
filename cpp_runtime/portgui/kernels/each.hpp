// Walking over rows and columns a vector at a time.
//
// Every kernel hands its results to a sink, `sink(value, row, column, lanes)`, which the generated
// code writes: it applies the elementwise operations that follow and stores the result.

#define PORTGUI_SINK                                                          \
  [=]([[maybe_unused]] V v, [[maybe_unused]] size_t r, [[maybe_unused]] size_t c, auto lanes) \
      PORTGUI_LAMBDA

constexpr size_t lane_count(Whole) { return kLanes; }
constexpr size_t lane_count(Part part) { return part.count; }
PORTGUI_INLINE V first_lanes(V x, Whole, V) { return x; }

template <class Extent>
PORTGUI_INLINE V load_every(ptrdiff_t stride, const T* p, Extent lanes) {
  V x = zero();
  PORTGUI_UNROLL
  for (size_t i = 0; i < kLanes; ++i) {
    if (i < lane_count(lanes)) x[i] = p[static_cast<ptrdiff_t>(i) * stride];
  }
  return x;
}

template <class Extent>
PORTGUI_INLINE void store_every(ptrdiff_t stride, T* p, V x, Extent lanes) {
  for (size_t i = 0; i < lane_count(lanes); ++i) p[static_cast<ptrdiff_t>(i) * stride] = x[i];
}

// A lone sample's row in scratch memory has room after it. Storing whole vectors there lets the CPU
// forward them to the next layer's loads, which it cannot do from a masked store.
template <class Count, class Extent>
PORTGUI_INLINE auto roomy(Extent lanes) {
  if constexpr (Count::fixed) {
    return Whole{};
  } else {
    return lanes;
  }
}

// visit(column, lanes) once for every column.
template <class Count, class Visit>
PORTGUI_INLINE void across(Count columns, Visit visit) {
  const size_t whole = columns / kLanes * kLanes;
  if constexpr (!Count::fixed || Count::least >= kLanes) {
    for (size_t c = 0; c < whole; c += kLanes) visit(c, Whole{});
  }
  if constexpr (kLanes > 1 && (!Count::fixed || Count::least % kLanes != 0)) {
    if (whole < columns) visit(whole, Part{columns - whole});
  }
}

// The same with less code, for work that may be repeated: the last vector overlaps the one before.
template <size_t Columns, class Visit>
PORTGUI_INLINE void across_overlapping(Visit visit) {
  if constexpr (Columns < kLanes) {
    visit(size_t{0}, Part{Columns});
  } else {
    for (size_t c = 0; c < Columns; c += kLanes) visit(lesser(c, Columns - kLanes), Whole{});
  }
}

// Elementwise work with no kernel before it.
template <class Rows, class Columns, class Sink>
PORTGUI_INLINE void each(Rows rows, Columns columns, Sink sink) {
  for (size_t r = 0; r < rows; ++r) {
    across(columns, [=](size_t c, auto lanes) PORTGUI_LAMBDA { sink(zero(), r, c, lanes); });
  }
}

// Ways to combine values, for reductions and pooling.
struct Sum {
  static PORTGUI_INLINE V start() { return zero(); }
  static PORTGUI_INLINE V combine(V a, V b) { return a + b; }
};

struct Prod {
  static PORTGUI_INLINE V start() { return one(); }
  static PORTGUI_INLINE V combine(V a, V b) { return a * b; }
};

struct Max {
  static PORTGUI_INLINE V start() { return -infinity(); }
  static PORTGUI_INLINE V combine(V a, V b) { return max(a, b); }
};

struct Min {
  static PORTGUI_INLINE V start() { return infinity(); }
  static PORTGUI_INLINE V combine(V a, V b) { return min(a, b); }
};

// Combines the first Count lanes, and leaves the result in each of them. The lanes from there up
// to the next power of two must hold How::start().
template <class How, size_t Count = kLanes, size_t Distance = 1>
PORTGUI_INLINE V fold_lanes(V x) {
  if constexpr (Distance < lesser(Count, kLanes)) {
    return fold_lanes<How, Count, 2 * Distance>(How::combine(x, exchange<Distance>(x)));
  } else {
    return x;
  }
}
