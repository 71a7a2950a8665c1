// Transposing, a square block of vectors at a time.

// Swaps the two blocks of Distance x Distance values that lie off the diagonal, then does the same
// inside each smaller block.
template <size_t Distance = kLanes / 2>
PORTGUI_INLINE void transpose_block(V (&block)[kLanes]) {
  if constexpr (Distance > 0) {
    PORTGUI_UNROLL
    for (size_t pair = 0; pair < kLanes / 2; ++pair) {
      const size_t upper = pair / Distance * 2 * Distance + pair % Distance;
      const V a = block[upper], b = block[upper + Distance];
      block[upper] = interleave<Distance, 0>(a, b);
      block[upper + Distance] = interleave<Distance, Distance>(a, b);
    }
    transpose_block<Distance / 2>(block);
  }
}

// y[c * To + r] = x[r * From + c], for the first `wanted` of Columns. Rows from `given` on repeat
// the one before.
template <size_t Rows, size_t Columns, size_t From, size_t To>
PORTGUI_INLINE void transpose(const T* x, T* y, size_t given, size_t wanted) {
  constexpr size_t kept = lesser(kLanes, Columns);
  across_overlapping<Rows>([=](size_t r, auto down) PORTGUI_LAMBDA {
    across_overlapping<Columns>([=](size_t c, auto along) PORTGUI_LAMBDA {
      V block[kLanes];
      PORTGUI_UNROLL
      for (size_t i = 0; i < kLanes; ++i) {
        block[i] = i < Rows ? load(x + lesser(r + i, given - 1) * From + c, along) : zero();
      }
      transpose_block(block);
      PORTGUI_UNROLL
      for (size_t i = 0; i < kept; ++i) {
        if (c + i < wanted) store(y + (c + i) * To + r, block[i], down);
      }
    });
  });
}
