// Reductions and softmax.

// Combines Length neighbouring values, read by get(column, lanes), into the first lanes.
template <class How, size_t Length, class Get>
PORTGUI_INLINE V fold_row(Get get) {
  constexpr size_t chains = kLanes > 1 && Length >= 8 * kLanes ? 4 : 1;
  constexpr size_t even = chains > 1 ? Length / (chains * kLanes) * (chains * kLanes) : 0;
  V total = How::start();
  if constexpr (chains > 1) {
    V more[chains] = {total, total, total, total};
    for (size_t c = 0; c < even; c += chains * kLanes) {
      PORTGUI_UNROLL
      for (size_t i = 0; i < chains; ++i) more[i] = How::combine(get(c + i * kLanes, Whole{}), more[i]);
    }
    total = How::combine(How::combine(more[0], more[1]), How::combine(more[2], more[3]));
  }
  across(Fixed<Length - even>{}, [&](size_t c, auto lanes) PORTGUI_LAMBDA {
    const V x = first_lanes(get(even + c, lanes), lanes, How::start());
    total = Length <= kLanes ? x : How::combine(x, total);
  });
  return fold_lanes<How, Length>(total);
}

// x is [rows][Length][Inner], y is [rows][Inner].
template <class How, size_t Length, size_t Inner>
PORTGUI_INLINE void reduce(size_t rows, const T* x, T* y) {
  for (size_t r = 0; r < rows; ++r, x += Length * Inner, y += Inner) {
    if constexpr (Inner == 1) {
      *y = fold_row<How, Length>([=](size_t c, auto lanes) PORTGUI_LAMBDA { return load(x + c, lanes); })[0];
    } else {
      across_overlapping<Inner>([=](size_t c, auto lanes) PORTGUI_LAMBDA {
        // Short runs are combined first, which keeps long sums accurate and the chains apart.
        constexpr size_t run = Length < 1024 ? 4 : 32;
        const auto from = [=](size_t first, size_t count) PORTGUI_LAMBDA {
          V part = load(x + first * Inner + c, lanes);
          for (size_t i = 1; i < count; ++i) part = How::combine(load(x + (first + i) * Inner + c, lanes), part);
          return part;
        };
        constexpr size_t head = (Length - 1) % run + 1;
        V total = from(0, head);
        for (size_t i = head; i < Length; i += run) total = How::combine(from(i, run), total);
        store(y + c, total, lanes);
      });
    }
  }
}

// A NaN need not win here: it spoils the sum in any case.
struct Shift {
  static PORTGUI_INLINE V start() { return splat(-kLargest); }
  static PORTGUI_INLINE V combine(V a, V b) { return at_least(a, b); }
};

template <size_t Length>
PORTGUI_INLINE void softmax(size_t rows, const T* x, T* y) {
  for (size_t r = 0; r < rows; ++r, x += Length, y += Length) {
    const auto input = [=](size_t c, auto lanes) PORTGUI_LAMBDA { return load(x + c, lanes); };
    const V largest = fold_row<Shift, Length>(input);
    if constexpr (Length < kLanes) {
      const V power = exp_of_negative(load(x, Part{Length}) - largest);
      const V total = fold_lanes<Sum, Length>(first_lanes(power, Part{Length}, zero()));
      store(y, power / total, Part{Length});
    } else {
      const V scale = one() / fold_row<Sum, Length>([=](size_t c, auto lanes) PORTGUI_LAMBDA {
        const V power = exp_of_negative(input(c, lanes) - largest);
        store(y + c, power, lanes);
        return power;
      });
      across(Fixed<Length>{}, [=](size_t c, auto lanes) PORTGUI_LAMBDA {
        store(y + c, load(y + c, lanes) * scale, lanes);
      });
    }
  }
}
