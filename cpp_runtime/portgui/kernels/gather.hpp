// Looking up rows by id, as an embedding does.

// The table is [Outer][Rows][Inner] and y is [Outer][Ids][Inner]. Returns 1 for an id outside it.
template <size_t Outer, size_t Rows, size_t Inner, size_t Ids>
PORTGUI_INLINE int gather(const T* table, const T* ids, T* y) {
  for (size_t outer = 0; outer < Outer; ++outer, table += Rows * Inner) {
    for (size_t i = 0; i < Ids; ++i, y += Inner) {
      Unsigned bits;
      memcpy(&bits, ids + i, sizeof bits);
      if (bits << 1 > kInfinityBits << 1 || ids[i] <= T(-1) || ids[i] >= T(Rows)) return 1;
      memcpy(y, table + static_cast<size_t>(static_cast<int32_t>(ids[i])) * Inner, Inner * sizeof(T));
    }
  }
  return 0;
}
