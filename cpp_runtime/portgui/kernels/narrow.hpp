// A product with so few columns that they would leave most lanes empty. The lanes run along the
// depth instead. Weights are packed as [place][column][run], each run in whole cache lines.

template <size_t Columns, class Inputs, class Count, class Locate, class Sink>
PORTGUI_INLINE void narrow_product(Count rows, Locate locate, const T* weights, const T* bias,
                                   Sink sink) {
  constexpr size_t run = whole_lines(Inputs::run);
  constexpr size_t height = lesser(Count::least, ceil_div(kChains, greater(2, Columns)));
  for (size_t next = 0; next < rows; next += height) {
    const size_t first = lesser(next, rows - height);
    V sum[height][Columns] = {};
    for (size_t place = 0; place < Inputs::places; ++place) {
      const T* const w = weights + place * Columns * run;
      across(Fixed<Inputs::run>{}, [&](size_t k, auto lanes) PORTGUI_LAMBDA {
        PORTGUI_UNROLL
        for (size_t m = 0; m < height; ++m) {
          const V input = load(locate(first + m, 0) + Inputs::offset(place) + k, lanes);
          PORTGUI_UNROLL
          for (size_t c = 0; c < Columns; ++c) {
            sum[m][c] = multiply_add(input, load(w + c * run + k), sum[m][c]);
          }
        }
      });
    }
    PORTGUI_UNROLL
    for (size_t m = 0; m < height; ++m) {
      V totals[ceil_div(Columns, kLanes)] = {};
      PORTGUI_UNROLL
      for (size_t i = 1; i <= Columns; ++i) {
        const size_t c = Columns - i;
        const V total = fold_lanes<Sum>(sum[m][c]) + splat(bias[c]);
        V& lanes = totals[c / kLanes];
        lanes = i == 1 ? total : first_lanes(total, Part{c % kLanes + 1}, lanes);
      }
      deliver<Columns>(totals, first + m, 0, sink);
    }
  }
}
