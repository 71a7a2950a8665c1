// Depthwise convolution and pooling: a window slides over three axes, lanes along the channels.

template <size_t In = 1, size_t Out = 1, size_t Size = 1, size_t Stride = 1, size_t Dilation = 1,
          size_t Before = 0>
struct Axis {
  static constexpr size_t in = In, out = Out, size = Size;
  // Wraps round to a large number in the padding before the input.
  static constexpr size_t input(size_t position, size_t tap) {
    return position * Stride + tap * Dilation - Before;
  }
  static constexpr bool inside(size_t first, size_t last) {
    return input(first, 0) < In && input(last, Size - 1) < In;
  }
};

// Weights are [tap][channel].
template <size_t Channels>
struct Depthwise {
  const T* weights;
  const T* bias;
  template <class Extent>
  PORTGUI_INLINE V start(size_t c, Extent lanes) const {
    return load(bias + c, lanes);
  }
  template <class Extent>
  PORTGUI_INLINE V weight(size_t tap, size_t c, Extent lanes) const {
    return load(weights + tap * Channels + c, lanes);
  }
  static PORTGUI_INLINE V combine(V sum, V x, V w) { return multiply_add(x, w, sum); }
};

template <class How>
struct Pooling {
  template <class Extent>
  static PORTGUI_INLINE V start(size_t, Extent) {
    return How::start();
  }
  template <class Extent>
  static PORTGUI_INLINE V weight(size_t, size_t, Extent) {
    return zero();
  }
  static PORTGUI_INLINE V combine(V sum, V x, V) { return How::combine(x, sum); }
};

// Width neighbouring outputs from position `first` on. Unless Inside, each tap is checked.
template <size_t Channels, size_t Width, bool Inside, class Z, class Y, class X, class Kernel,
          class Sink>
PORTGUI_INLINE void slide_tile(const T* x, size_t line, size_t first, Kernel kernel, Sink sink) {
  across_overlapping<Channels>([=](size_t c, auto lanes) PORTGUI_LAMBDA {
    V sum[Width];
    PORTGUI_UNROLL
    for (size_t i = 0; i < Width; ++i) sum[i] = kernel.start(c, lanes);
    for (size_t outer = 0; outer < Z::size * Y::size; ++outer) {
      const size_t z = Z::input(line / Y::out, outer / Y::size);
      const size_t y = Y::input(line % Y::out, outer % Y::size);
      if (z >= Z::in || y >= Y::in) continue;
      const T* const row = x + (z * Y::in + y) * X::in * Channels + c;
      const auto add_tap = [&](size_t tap) PORTGUI_LAMBDA {
        const V w = kernel.weight(outer * X::size + tap, c, lanes);
        PORTGUI_UNROLL
        for (size_t i = 0; i < Width; ++i) {
          const size_t at = X::input(first + i, tap);
          if (Inside || at < X::in) sum[i] = kernel.combine(sum[i], load(row + at * Channels, lanes), w);
        }
      };
      if constexpr (X::size <= 7) {
        PORTGUI_UNROLL
        for (size_t tap = 0; tap < X::size; ++tap) add_tap(tap);
      } else {
        for (size_t tap = 0; tap < X::size; ++tap) add_tap(tap);
      }
    }
    PORTGUI_UNROLL
    for (size_t i = 0; i < Width; ++i) sink(sum[i], line * X::out + first + i, c, lanes);
  });
}

template <size_t Channels, class Z, class Y, class X, class Kernel, class Sink>
PORTGUI_INLINE void slide(const T* x, Kernel kernel, Sink sink) {
  constexpr size_t tiles = ceil_div(X::out, kRegisters < 8 ? 1 : 8);
  constexpr size_t width = ceil_div(X::out, tiles), last = X::out - width;
  // The first and the last tile have constant positions, so their checks cost nothing.
  constexpr bool ends_apart = kLanes > 1 && !X::inside(0, X::out - 1);
  for (size_t line = 0; line < Z::out * Y::out; ++line) {
    if constexpr (ends_apart) {
      slide_tile<Channels, width, false, Z, Y, X>(x, line, 0, kernel, sink);
      if constexpr (tiles > 2) {
        constexpr bool inside = X::inside(width, (tiles - 1) * width - 1);
        for (size_t first = width; first < last; first += width) {
          slide_tile<Channels, width, inside, Z, Y, X>(x, line, first, kernel, sink);
        }
      }
      if constexpr (tiles > 1) slide_tile<Channels, width, false, Z, Y, X>(x, line, last, kernel, sink);
    } else {
      for (size_t next = 0; next < X::out; next += width) {
        slide_tile<Channels, width, X::inside(0, X::out - 1), Z, Y, X>(x, line, lesser(next, last),
                                                                       kernel, sink);
      }
    }
  }
}
