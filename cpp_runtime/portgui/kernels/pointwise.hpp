// A product of many rows after a ReLU, with weights that fit the first-level cache: each row reads
// only the weights of its inputs that are not zero.

#if PORTGUI_ISA > 0
// A bit for each value of a row that is not zero.
template <size_t Depth>
struct Marks {
  static constexpr size_t words = ceil_div(Depth, 64);
  uint64_t bits[words] = {};

  PORTGUI_INLINE explicit Marks(const T* x) {
    const auto mark = [&](size_t k, auto lanes) PORTGUI_LAMBDA {
      bits[k / 64] |= nonzero_lanes(load(x + k, lanes)) << k % 64;
    };
    PORTGUI_UNROLL
    for (size_t k = 0; k + kLanes <= Depth; k += kLanes) mark(k, Whole{});
    if constexpr (Depth % kLanes != 0) mark(Depth / kLanes * kLanes, Part{Depth % kLanes});
  }
};

template <size_t Depth, size_t Vectors, class Weights>
PORTGUI_INLINE void add_marked(V (&sum)[1][Vectors], const T* row, const Marks<Depth>& marks,
                               Weights strip) {
  constexpr bool split = Vectors < kChains - 1;
  V more[1][Vectors] = {};
  PORTGUI_UNROLL
  for (size_t word = 0; word < marks.words; ++word) {
    const T* const x[] = {row + 64 * word};
    const T* const w = strip.w + static_cast<ptrdiff_t>(64 * word) * strip.stride;
    uint64_t bits = marks.bits[word];
    const auto add = [&](V(&to)[1][Vectors]) PORTGUI_LAMBDA {
      ptrdiff_t k;
      __asm__("tzcnt %1, %0" : "=r"(k) : "r"(bits) : "cc");
      bits &= bits - 1;
      add_outer_product(to, x, k, w + k * strip.stride);
    };
    while (bits) {
      add(sum);
      if (split && bits) add(more);
    }
  }
  if constexpr (split) {
    PORTGUI_UNROLL
    for (size_t v = 0; v < Vectors; ++v) sum[0][v] = sum[0][v] + more[0][v];
  }
}
#endif

// As `product`, for one sample. A look at a few of its rows decides whether skipping pays.
template <size_t Columns, size_t Panel, size_t Depth, class Count, class Locate, class Sink>
PORTGUI_INLINE void pointwise(Count rows, Locate locate, const T* weights, const T* bias,
                              Sink sink) {
#if PORTGUI_ISA > 0
  constexpr size_t looks = 6;
  size_t nonzero = 0;
  for (size_t look = 0; look < looks; ++look) {
    const Marks<Depth> marks(locate((2 * look + 1) * rows / (2 * looks), 0));
    for (const uint64_t bits : marks.bits) nonzero += static_cast<size_t>(__builtin_popcountll(bits));
  }
  if (100 * nonzero < 60 * looks * Depth) {
    return across_strips<Columns, strip_width(kChains, Columns, Panel)>(
        false, [=](auto width, size_t column) PORTGUI_LAMBDA {
          const Strip<Depth, Columns, Panel> strip(weights, column);
          // Marked a row ahead: the end of each row is a mispredicted branch, and then they are ready.
          Marks<Depth> next(locate(0, 0));
          for (size_t r = 0; r < rows; ++r) {
            const Marks<Depth> marks = next;
            next = Marks<Depth>(locate(lesser(r + 1, rows - 1), 0));
            V sum[1][ceil_div(decltype(width)::least, kLanes)];
            start_sums(sum, bias, column);
            add_marked(sum, locate(r, 0), marks, strip);
            deliver<decltype(width)::least>(sum[0], r, column, sink);
          }
        });
  }
#endif
  product<Columns, Panel, Taps<Depth>>(rows, locate, weights, bias, false, sink);
}
