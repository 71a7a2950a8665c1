// Convolution by Winograd's minimal filtering, along one or two axes.
//
// Along an axis, a tile of inputs is evaluated at 0, at pairs of points +p and -p, and at infinity.
// One small matrix product per point then replaces the products of all taps, and the results are
// interpolated back. The kernel was transformed at export.

// The positive points, in eighths. With none, the axis is left as it is.
template <int... Eighths>
struct Points {
  static constexpr size_t pairs = sizeof...(Eighths), count = pairs ? 2 * pairs + 2 : 1;

  struct Tables {
    double power[pairs + 1][count];  // [i][j]: point i to the power j
    double factor[pairs + 1][pairs + 1];  // [i]: the product of (y - p * p) over all p but point i
  };

  static constexpr Tables tables() {
    const double p[] = {(Eighths / 8.0)..., 0};
    Tables t{};
    for (size_t i = 0; i <= pairs; ++i) {
      t.power[i][0] = t.factor[i][0] = 1;
      for (size_t j = 1; j < count; ++j) t.power[i][j] = t.power[i][j - 1] * p[i];
      for (size_t j = 0; j < pairs; ++j) {
        for (size_t k = pairs + 1; j != i && k-- > 0;) {
          t.factor[i][k] = (k ? t.factor[i][k - 1] : 0) - p[j] * p[j] * t.factor[i][k];
        }
      }
    }
    return t;
  }

  // put(point, value) for every point, in the order 0, +p, -p, ..., infinity.
  template <class Put>
  static PORTGUI_INLINE void evaluate(const V (&d)[count], Put put) {
    constexpr Tables t = tables();
    const auto filter = [&](size_t i, size_t start) PORTGUI_LAMBDA {
      const size_t degree = i < pairs ? pairs - 1 : pairs;
      V sum = d[start + 2 * degree];
      PORTGUI_UNROLL
      for (size_t k = 0; k < pairs; ++k) {
        if (k < degree) sum = multiply_add(constant(t.factor[i][k]), d[start + 2 * k], sum);
      }
      return sum;
    };
    put(0, filter(pairs, 0));
    if constexpr (pairs > 0) {
      PORTGUI_UNROLL
      for (size_t i = 0; i < pairs; ++i) {
        const V even = filter(i, 2), odd = filter(i, 1);
        put(2 * i + 1, multiply_add(constant(t.power[i][1]), odd, even));
        put(2 * i + 2, multiply_add(constant(-t.power[i][1]), odd, even));
      }
      put(count - 1, filter(pairs, 1));
    }
  }

  template <size_t Outputs, class Get>
  static PORTGUI_INLINE void interpolate(Get get, V (&y)[Outputs]) {
    constexpr Tables t = tables();
    PORTGUI_UNROLL
    for (size_t i = 0; i < pairs; ++i) {
      const V plus = get(2 * i + 1), minus = get(2 * i + 2);
      const V parity[] = {plus + minus, plus - minus};
      y[0] = (i ? y[0] : get(0)) + parity[0];
      PORTGUI_UNROLL
      for (size_t j = 1; j < Outputs; ++j) {
        const V power = constant(t.power[i][j]);
        if (i > 0 || j == Outputs - 1) {
          y[j] = multiply_add(power, parity[j % 2], i ? y[j] : get(count - 1));
        } else {
          y[j] = power * parity[j % 2];
        }
      }
    }
    if constexpr (pairs == 0) y[0] = get(0);
  }
};

// An axis of In inputs, Before of them padding, cut into tiles of `step` outputs. Of each Pool
// neighbouring outputs the largest is kept, which leaves Out.
template <size_t In, size_t Out, size_t Size, size_t Dilation, size_t Before, size_t Pool, class P>
struct Tiled : P {
  static constexpr size_t in = In, out = Out, pool = Pool, dilation = Dilation;
  static constexpr size_t step = P::count - Size + 1;
  static constexpr size_t tiles = Dilation * ceil_div(ceil_div(Out * Pool, Dilation), step);
  static constexpr size_t origin(size_t tile) {
    return tile / Dilation * Dilation * step + tile % Dilation;
  }
  // Wraps round to a large number in the padding before the input.
  static constexpr size_t input(size_t tile, size_t i) { return origin(tile) + i * Dilation - Before; }
  static constexpr size_t output(size_t tile, size_t i) { return origin(tile) / Pool + i * Dilation; }
};

// One tile of inputs to to[point * stride].
template <size_t Channels, class Y, class X, class Extent>
PORTGUI_INLINE void evaluate_tile(const T* x, size_t tile, Extent lanes, T* to, size_t stride) {
  V half[X::count][Y::count];
  PORTGUI_UNROLL
  for (size_t i = 0; i < Y::count; ++i) {
    const size_t row = Y::input(tile / X::tiles, i);
    if (row < Y::in) {
      V d[X::count];
      PORTGUI_UNROLL
      for (size_t j = 0; j < X::count; ++j) {
        const size_t column = X::input(tile % X::tiles, j);
        d[j] = column < X::in ? load(x + (row * X::in + column) * Channels, lanes) : zero();
      }
      X::evaluate(d, [&](size_t j, V value) PORTGUI_LAMBDA { half[j][i] = value; });
    } else {
      PORTGUI_UNROLL
      for (size_t j = 0; j < X::count; ++j) half[j][i] = zero();
    }
  }
  PORTGUI_UNROLL
  for (size_t j = 0; j < X::count; ++j) {
    Y::evaluate(half[j], [=](size_t i, V value) PORTGUI_LAMBDA {
      store(to + (i * X::count + j) * stride, value);
    });
  }
}

// from[point * stride] to put(value, output pixel).
template <class Y, class X, class Put>
PORTGUI_INLINE void interpolate_tile(const T* from, size_t stride, size_t tile, Put put) {
  V half[X::count][Y::step];
  PORTGUI_UNROLL
  for (size_t j = 0; j < X::count; ++j) {
    Y::interpolate([=](size_t i) PORTGUI_LAMBDA { return load(from + (i * X::count + j) * stride); },
                   half[j]);
  }
  PORTGUI_UNROLL
  for (size_t i = 0; i < Y::step / Y::pool; ++i) {
    const size_t row = Y::output(tile / X::tiles, i);
    if (row >= Y::out) break;
    V y[Y::pool][X::step];
    PORTGUI_UNROLL
    for (size_t k = 0; k < Y::pool; ++k) {
      X::interpolate([&](size_t j) PORTGUI_LAMBDA { return half[j][i * Y::pool + k]; }, y[k]);
    }
    PORTGUI_UNROLL
    for (size_t j = 0; j < X::step / X::pool; ++j) {
      V value = y[0][j * X::pool];
      PORTGUI_UNROLL
      for (size_t k = 1; k < Y::pool * X::pool; ++k) {
        value = max(value, y[k / X::pool][j * X::pool + k % X::pool]);
      }
      const size_t column = X::output(tile % X::tiles, j);
      if (column < X::out) put(value, row * X::out + column);
    }
  }
}

// Works on Block tiles at a time. For each tile, `work` holds the inputs and the outputs at every
// point, in whole cache lines, and two more lines that keep the tiles apart in the cache.
template <size_t Channels, size_t Filters, size_t Panel, size_t Block, class Y, class X, class Sink>
PORTGUI_INLINE void winograd(const T* x, const T* weights, const T* bias, T* work, Sink sink) {
  constexpr size_t points = Y::count * X::count, tiles = Y::tiles * X::tiles;
  constexpr size_t in = whole_lines(Channels), out = whole_lines(Filters);
  constexpr size_t in_stride = points * in + kLine, out_stride = points * out + kLine;
  T* const products = work + Block * in_stride;
  for (size_t next = 0; next < tiles; next += Block) {
    const size_t first = lesser(next, tiles - Block);
    for (size_t t = 0; t < Block; ++t) {
      across_overlapping<Channels>([=](size_t c, auto lanes) PORTGUI_LAMBDA {
        evaluate_tile<Channels, Y, X>(x + c, first + t, lanes, work + t * in_stride + c, in);
      });
    }
    for (size_t point = 0; point < points; ++point) {
      const T* const from = work + point * in;
      T* const to = products + point * out;
      product<Filters, Panel, Taps<Channels>>(
          Fixed<Block>{}, [=](size_t t, size_t) PORTGUI_LAMBDA { return from + t * in_stride; },
          weights + point * Channels * out, nullptr, false,
          [=](V v, size_t t, size_t c, auto) PORTGUI_LAMBDA { store(to + t * out_stride + c, v); });
    }
    for (size_t t = 0; t < Block; ++t) {
      across_overlapping<Filters>([=](size_t c, auto lanes) PORTGUI_LAMBDA {
        const V shift = load(bias + c);
        interpolate_tile<Y, X>(
            products + t * out_stride + c, out, first + t,
            [=](V value, size_t pixel) PORTGUI_LAMBDA { sink(value + shift, pixel, c, lanes); });
      });
    }
  }
}
