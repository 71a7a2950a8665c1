// The matrix product behind dense layers, convolutions and attention.
//
// Weights are packed in panels of `Panel` columns, [panel][depth][column]; the last panel is as
// wide as its columns need, in whole cache lines. A tile of results stays in registers while the
// depth is walked once.

// Where the inputs of one result row lie: Run neighbours at each of N0 x N1 x N2 places.
template <size_t Run, size_t N0 = 1, size_t S0 = 0, size_t N1 = 1, size_t S1 = 0, size_t N2 = 1,
          size_t S2 = 0>
struct Taps {
  static constexpr size_t run = Run, places = N0 * N1 * N2, depth = run * places;
  static constexpr size_t offset(size_t place) {
    return place / (N1 * N2) * S0 + place / N2 % N1 * S1 + place % N2 * S2;
  }
};

// The packed weights from one column on.
template <size_t Depth, size_t Columns, size_t Panel>
struct Strip {
  static constexpr size_t last = (Columns - 1) / Panel * Panel;
  const T* w;
  ptrdiff_t stride;
  constexpr Strip(const T* weights, size_t column)
      : w(weights + column / Panel * Panel * Depth + column % Panel),
        stride(static_cast<ptrdiff_t>(column < last ? Panel : whole_lines(Columns - last))) {}
};

// Independent sums that keep two four-cycle multiply-add units busy.
constexpr size_t kChains = kRegisters < 8 ? 1 : 8;

// The number of rows in a tile that is `vectors` wide: the one that wastes the fewest cycles.
constexpr size_t tile_rows(size_t rows, bool fixed, size_t vectors, size_t group) {
  const size_t most = lesser(10, (kRegisters - vectors - 1) / vectors) / group;
  size_t best = 1, best_cost = ~size_t{0};
  for (size_t m = 1; m <= lesser(rows, most); ++m) {
    const size_t sums = m * group * vectors;
    const size_t cycles = 2 * greater(sums, kChains) + m * group + vectors;
    const size_t cost = cycles * (fixed ? ceil_div(rows, m) : 2520 / m);
    if (cost <= best_cost) best = m, best_cost = cost;
  }
  return best;
}

template <size_t Rows, size_t Vectors>
PORTGUI_INLINE void add_outer_product(V (&sum)[Rows][Vectors], const T* const (&x)[Rows],
                                      ptrdiff_t at, const T* w) {
  // The shorter side is held in registers, and the longer one passes through.
  constexpr bool wide = Rows < Vectors;
  constexpr size_t shorter = lesser(Rows, Vectors), longer = greater(Rows, Vectors);
  V held[shorter];
  PORTGUI_UNROLL
  for (size_t i = 0; i < shorter; ++i) {
    held[i] = wide ? splat(x[i][at]) : load(w + i * kLanes);
  }
  PORTGUI_UNROLL
  for (size_t j = 0; j < longer; ++j) {
    V passing = wide ? load(w + j * kLanes) : splat(x[j][at]);
#if PORTGUI_ISA > 0
    if constexpr (wide && Rows > 1) __asm__("" : "+v"(passing));  // one load, not one per row
#endif
    PORTGUI_UNROLL
    for (size_t i = 0; i < shorter; ++i) {
      V& total = wide ? sum[i][j] : sum[j][i];
      total = multiply_add(passing, held[i], total);
    }
  }
}

// `way` is 1, or -1 to walk a single run from its end.
template <class Inputs, size_t Rows, size_t Vectors>
PORTGUI_INLINE void accumulate(V (&sum)[Rows][Vectors], const T* const (&x)[Rows], const T* w,
                               ptrdiff_t stride, ptrdiff_t way) {
  // A small tile splits the depth over several sums, so that no addition waits for the last.
  constexpr size_t split = greater(1, lesser(ceil_div(kChains, Rows * Vectors), Inputs::run / 3));
  constexpr size_t rounds = Inputs::run / split;
  constexpr ptrdiff_t last = Inputs::run - 1;
  V more[split][Rows][Vectors] = {};
  ptrdiff_t row = way < 0 ? last * stride : 0;
  for (size_t place = 0; place < Inputs::places; ++place) {
    ptrdiff_t at = way < 0 ? last : static_cast<ptrdiff_t>(Inputs::offset(place));
    const auto add = [&](V(&to)[Rows][Vectors]) PORTGUI_LAMBDA {
      add_outer_product(to, x, at, w + row);
      at += way, row += way * stride;
    };
    const auto round = [&](size_t count) PORTGUI_LAMBDA {
      add(sum);
      PORTGUI_UNROLL
      for (size_t s = 1; s != count; ++s) add(more[s]);
    };
    if constexpr (rounds <= 4 && kChains > 1) {
      PORTGUI_UNROLL
      for (size_t i = 0; i < rounds; ++i) round(split);
    } else {
      for (size_t i = 0; i < rounds; ++i) round(split);
    }
    if constexpr (Inputs::run % split != 0) round(Inputs::run % split);
  }
  if constexpr (split > 1) {
    PORTGUI_UNROLL
    for (size_t i = 0; i < Rows * Vectors; ++i) {
      V rest = more[1][i / Vectors][i % Vectors];
      PORTGUI_UNROLL
      for (size_t s = 2; s < split; ++s) rest = rest + more[s][i / Vectors][i % Vectors];
      sum[i / Vectors][i % Vectors] = sum[i / Vectors][i % Vectors] + rest;
    }
  }
}

PORTGUI_INLINE V bias_at(const T* bias, size_t column) { return load(bias + column); }
PORTGUI_INLINE V bias_at(decltype(nullptr), size_t) { return zero(); }

template <size_t Rows, size_t Vectors, class Bias>
PORTGUI_INLINE void start_sums(V (&sum)[Rows][Vectors], Bias bias, size_t column) {
  PORTGUI_UNROLL
  for (size_t v = 0; v < Vectors; ++v) {
    const V start = bias_at(bias, column + v * kLanes);
    PORTGUI_UNROLL
    for (size_t m = 0; m < Rows; ++m) sum[m][v] = start;
  }
}

// Hands Width columns of one row to the sink.
template <size_t Width, size_t Vectors, class Sink>
PORTGUI_INLINE void deliver(const V (&sum)[Vectors], size_t row, size_t column, Sink sink) {
  PORTGUI_UNROLL
  for (size_t v = 0; v < Width / kLanes; ++v) sink(sum[v], row, column + v * kLanes, Whole{});
  if constexpr (Width % kLanes != 0) {
    sink(sum[Vectors - 1], row, column + (Vectors - 1) * kLanes, Part{Width % kLanes});
  }
}

template <size_t Width, size_t Group, class Inputs, class Count, class Locate, class Weights,
          class Bias, class Sink>
PORTGUI_INLINE void product_strip(Count rows, Locate locate, Weights strip, Bias bias,
                                  size_t column, ptrdiff_t way, Sink sink) {
  constexpr size_t vectors = ceil_div(Width, kLanes);
  constexpr size_t height = tile_rows(Count::least, Count::fixed, vectors, Group);
  for (size_t next = 0; next < rows; next += height) {
    const size_t first = lesser(next, rows - height);  // the last tile overlaps the one before
    const T* x[height * Group];
    V sum[height * Group][vectors];
    PORTGUI_UNROLL
    for (size_t m = 0; m < height * Group; ++m) x[m] = locate(first + m / Group, m % Group);
    start_sums(sum, bias, column);
    accumulate<Inputs>(sum, x, strip.w, strip.stride, way);
    PORTGUI_UNROLL
    for (size_t m = 0; m < height; ++m) {
      PORTGUI_UNROLL
      for (size_t i = vectors; i < Group * vectors; ++i) {
        V& largest = sum[m * Group][i % vectors];
        largest = max(largest, sum[m * Group + i / vectors][i % vectors]);
      }
      deliver<Width>(sum[m * Group], first + m, column, sink);
    }
  }
}

// visit(Fixed<width>, column) for strips of Width columns and a narrower last one.
template <size_t Columns, size_t Width, class Visit>
PORTGUI_INLINE void across_strips(bool backwards, Visit visit) {
  constexpr size_t count = Columns / Width;
  constexpr size_t all = ceil_div(Columns, Width);
  for (size_t i = 0; i < all; ++i) {
    const size_t strip = backwards ? all - 1 - i : i;
    if (strip < count) {
      if constexpr (count > 0) visit(Fixed<Width>{}, strip * Width);
    } else if constexpr (count < all) {
      visit(Fixed<Columns % Width>{}, count * Width);
    }
  }
}

// The widest strip of at most `vectors` that does not straddle two panels.
constexpr size_t strip_width(size_t vectors, size_t columns, size_t panel) {
  return columns <= panel ? vectors * kLanes : lesser(vectors * kLanes, panel);
}

// Result row r is bias + inputs @ weights, with the inputs at locate(r, 0). With a Group above 1 it
// is the largest of that many products, at locate(r, 0), locate(r, 1), ...: max pooling.
//
// A loop passes `backwards` on every other step, so that it starts with the weights that are
// still in the cache.
template <size_t Columns, size_t Panel, class Inputs, size_t Group = 1, class Count, class Locate,
          class Bias, class Sink>
PORTGUI_INLINE void product(Count rows, Locate locate, const T* weights, Bias bias, bool backwards,
                            Sink sink) {
  constexpr size_t vectors = Count::least * Group == 1 ? kChains : greater(1, kRegisters / 8);
  const ptrdiff_t way = Count::fixed && backwards ? -1 : 1;
  across_strips<Columns, strip_width(vectors, Columns, Panel)>(
      way < 0, [=](auto width, size_t column) PORTGUI_LAMBDA {
        const Strip<Inputs::depth, Columns, Panel> strip(weights, column);
        product_strip<decltype(width)::least, Group, Inputs>(rows, locate, strip, bias, column, way,
                                                             sink);
      });
}

#define PORTGUI_LOCATE [=]([[maybe_unused]] size_t r, [[maybe_unused]] size_t g) PORTGUI_LAMBDA

// A sink whose row 0 is row `first` of the result.
template <class Sink>
PORTGUI_INLINE auto from_row(size_t first, Sink sink) {
  return PORTGUI_SINK { sink(v, first + r, c, lanes); };
}
