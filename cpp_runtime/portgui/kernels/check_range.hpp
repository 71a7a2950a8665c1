// Rejects integers that T may have rounded.

// Copies x to y. Returns 1 unless every value lies strictly between low and high. NaN passes.
template <size_t Size>
PORTGUI_INLINE int check_range(const T* x, T low, T high, T* y) {
  for (size_t i = 0; i < Size; ++i) {
    if (x[i] <= low || x[i] >= high) return 1;
    y[i] = x[i];
  }
  return 0;
}
