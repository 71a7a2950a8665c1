// A dense layer that skips the inputs that are zero, as many pixels and outputs of ReLU are. It
// saves reading their weights. In a batch, sums keep their order, so that no row changes a bit of
// another's answer.

// Positions are kept in scratch memory, which otherwise holds values of type T.
inline int32_t position_at(const T* list, size_t i) {
  int32_t position;
  memcpy(&position, reinterpret_cast<const char*>(list) + 4 * i, 4);
  return position;
}

// Lists the positions at which some row is not zero, and returns how many there are. It writes up
// to a cache line more.
template <size_t Depth, size_t Rows>
PORTGUI_INLINE size_t list_nonzero(const T* const (&x)[Rows], T* list) {
  char* const start = reinterpret_cast<char*>(list);
  char* end = start;
  across(Fixed<Depth>{}, [&](size_t k, auto lanes) PORTGUI_LAMBDA {
    Bits bits = to_bits(load(x[0] + k, lanes));
    PORTGUI_UNROLL
    for (size_t m = 1; m != Rows; ++m) bits = bits | to_bits(load(x[m] + k, lanes));
    bits = bits << 1;
#if PORTGUI_ISA == 2
    typedef int Positions __attribute__((vector_size(64)));
    constexpr Positions lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    unsigned short wanted;
    if constexpr (kSingle) {
      __asm__("vptestmd %1, %1, %0" : "=k"(wanted) : "v"(bits));
    } else {
      __asm__("vptestmq %1, %1, %0" : "=k"(wanted) : "v"(bits));
    }
    const Positions all = lane + static_cast<int>(k);
    const Positions kept = __builtin_ia32_compresssi512_mask(all, all, wanted);
    memcpy(end, &kept, sizeof kept);
    end += 4 * __builtin_popcount(wanted);
#else
    PORTGUI_UNROLL
    for (size_t i = 0; i < kLanes; ++i) {
      const int32_t position = static_cast<int32_t>(k + i);
      memcpy(end, &position, 4);
      end += 4 * (bits[i] != 0);
    }
#endif
  });
  return static_cast<size_t>(end - start) / 4;
}

// As `product`. `lists` has room for Depth values and two cache lines for each row.
//
// In a batch, three rows share a list: the weights come from the second-level cache, which cannot
// feed one row fast enough.
template <size_t Columns, size_t Panel, size_t Depth, class Count, class Locate, class Sink>
PORTGUI_INLINE void sparse_product(Count rows, Locate locate, const T* weights, const T* bias,
                                   T* lists, Sink sink) {
  constexpr size_t room = whole_lines(Depth) + 2 * kLine, height = lesser(3, Count::least);
  const auto find_rows = [=](size_t next, const T*(&x)[height]) PORTGUI_LAMBDA {
    const size_t first = lesser(next, rows - height);
    PORTGUI_UNROLL
    for (size_t m = 0; m < height; ++m) x[m] = locate(first + m, 0);
    return first;
  };
  size_t listed = 0;
  for (size_t next = 0, groups = 1; next < rows; next += height, ++groups) {
    const T* x[height];
    find_rows(next, x);
    const size_t count = list_nonzero<Depth>(x, lists + (groups - 1) * room + kLine);
    memcpy(lists + (groups - 1) * room, &count, sizeof count);
    listed += count;
    const bool is_dense = height > 1 ? groups > 1 && 4 * listed > 3 * Depth * groups
                                     : 10 * listed > 9 * Depth;
    if (is_dense) {
      return product<Columns, Panel, Taps<Depth>>(rows, locate, weights, bias, false, sink);
    }
  }
  across_strips<Columns, strip_width(height > 1 ? kRegisters / 4 : kChains, Columns, Panel)>(
      false, [=](auto width, size_t column) PORTGUI_LAMBDA {
        constexpr size_t vectors = ceil_div(decltype(width)::least, kLanes);
        const Strip<Depth, Columns, Panel> strip(weights, column);
        const T* list = lists;
        for (size_t next = 0; next < rows; next += height, list += room) {
          const T* x[height];
          const size_t first = find_rows(next, x);
          V sum[height][vectors];
          start_sums(sum, bias, column);
          size_t count;
          memcpy(&count, list, sizeof count);
          for (size_t i = 0; i < count; ++i) {
            const ptrdiff_t k = position_at(list + kLine, i);
            add_outer_product(sum, x, k, strip.w + k * strip.stride);
          }
          PORTGUI_UNROLL
          for (size_t m = 0; m < height; ++m) {
            deliver<decltype(width)::least>(sum[m], first + m, column, sink);
          }
        }
      });
}
