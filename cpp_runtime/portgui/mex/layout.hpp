// Moves samples between MATLAB's column-major arrays, of any class, and the model's rows.
#pragma once

#include <stdint.h>
#include <string.h>

namespace portgui {
namespace {

using net::real;

// A batch of samples in an mxArray.
struct Array {
  void* data;
  mxClassID type;
  size_t batch, size;
  // Value p of sample i lies at i + batch * columns[p]. Null: at i * size + p, as the model has it.
  const uint32_t* columns;
};

// For each position in row-major order, the position in column-major order.
void list_columns(const net::Signal& signal, uint32_t* columns) {
  size_t listed = 1, step = signal.size;
  columns[0] = 0;
  for (size_t axis = signal.rank; axis--; listed *= signal.shape[axis]) {
    step /= signal.shape[axis];
    for (size_t p = listed; p < listed * signal.shape[axis]; ++p)
      columns[p] = uint32_t(columns[p - listed] + step);
  }
}

constexpr size_t least(size_t a, size_t b) { return a < b ? a : b; }

// Other classes are rare enough for plain loops, which compile faster.
template <class Value>
constexpr bool is_floating = Value(0.5) > 0;

#if defined(__clang__) || __GNUC__ >= 9
#define PORTGUI_MEX_VECTORS
constexpr size_t lanes = 16 / sizeof(real);
using Vector = real __attribute__((vector_size(16)));

template <class Value>
Vector load(const Value* from) {
  typedef Value Values __attribute__((vector_size(lanes * sizeof(Value))));
  Values values;
  memcpy(&values, from, sizeof values);
  return __builtin_convertvector(values, Vector);
}

template <class Value>
void store(Value* to, Vector vector) {
  typedef Value Values __attribute__((vector_size(lanes * sizeof(Value))));
  const Values values = __builtin_convertvector(vector, Values);
  memcpy(to, &values, sizeof values);
}

// Lanes of a, and then of b, by their numbers.
template <int... numbers, class V>
V pick(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, numbers...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){numbers...});
#endif
}
#else
constexpr size_t lanes = 1;
#endif

template <class From, class To>
void assign(To* to, const From* from) {
  *to = To(*from);
}

// Transposes a square: from(k) is the address of its row k, and to(k) that of its column k.
template <size_t side, class From, class To>
inline void turn(From from, To to) {
  if constexpr (side == 1) assign(to(0), from(0));
#ifdef PORTGUI_MEX_VECTORS
  if constexpr (side == 2) {
    const auto a = load(from(0)), b = load(from(1));
    store(to(0), pick<0, 2>(a, b));
    store(to(1), pick<1, 3>(a, b));
  } else if constexpr (side == 4) {
    const auto a = load(from(0)), b = load(from(1)), c = load(from(2)), d = load(from(3));
    const auto e = pick<0, 4, 1, 5>(a, b), f = pick<2, 6, 3, 7>(a, b);
    const auto g = pick<0, 4, 1, 5>(c, d), h = pick<2, 6, 3, 7>(c, d);
    store(to(0), pick<0, 1, 4, 5>(e, g));
    store(to(1), pick<2, 3, 6, 7>(e, g));
    store(to(2), pick<0, 1, 4, 5>(f, h));
    store(to(3), pick<2, 3, 6, 7>(f, h));
  }
#endif
}

template <class From, class To>
void convert(const From* from, To* to, size_t count) {
  size_t i = 0;
#ifdef PORTGUI_MEX_VECTORS
  if constexpr (is_floating<From>) {
    for (; i < count / lanes * lanes; i += lanes) store(to + i, load(from + i));
  }
#endif
  for (; i < count; ++i) assign(to + i, from + i);
}

// Transposes `count` rows, a multiple of `side`, in squares of that side. It goes down one strip of
// columns after another. Rows of some lengths compete for a few cache sets: the strips then fill a
// cache line of each row, for few rows at a time.
template <size_t side, bool reading, class Value>
void transpose(const Array& array, Value* data, size_t count, real* rows) {
  const size_t size = array.size, batch = array.batch;
  const bool compete = size * sizeof(real) % 512 == 0;
  const size_t strip = compete ? 64 / sizeof(real) : 4, group = compete ? 8 : count;
  const uint32_t* const columns = array.columns;
  for (size_t left = 0; left < size; left += strip) {
    const size_t right = least(left + strip, size);
#ifdef PORTGUI_MEX_VECTORS
    // Each column is a stream of its own, and there are too many for the CPU to foresee.
    for (size_t p = right + strip; batch > count && p < least(right + 2 * strip, size); ++p) {
      for (size_t i = 0; i < count; i += 64 / sizeof(Value))
        __builtin_prefetch(data + batch * columns[p] + i);
    }
#endif
    for (size_t top = 0; top < count; top += group) {
      const size_t bottom = least(top + group, count);
      for (size_t next = left; next < right; next += side) {
        const size_t p = least(next, size - side);  // the last square may overlap
        Value* starts[side];
        for (size_t k = 0; k < side; ++k) starts[k] = data + batch * columns[p + k];
        for (size_t i = top; i < bottom; i += side) {
          const auto column = [&](size_t k) { return starts[k] + i; };
          const auto row = [&](size_t k) { return rows + (i + k) * size + p; };
          if constexpr (reading) turn<side>(column, row);
          else turn<side>(row, column);
        }
      }
    }
  }
}

// Copies `count` samples, from `first` on, out of the array into `rows`, or else the other way.
template <class Value, bool reading>
void copy(const Array& array, size_t first, size_t count, real* rows) {
  constexpr size_t side = is_floating<Value> ? lanes : 1;
  const size_t size = array.size, batch = array.batch;
  const uint32_t* const columns = array.columns;
  Value* const data = static_cast<Value*>(array.data) + first * (columns ? 1 : size);
  if (!columns) {
    if constexpr (reading) convert(data, rows, count * size);
    else convert(rows, data, count * size);
    return;
  }
  const size_t squared = size < side ? 0 : count / 4 * 4;
  if (squared) transpose<side, reading>(array, data, squared, rows);
  for (size_t i = squared; i < count; ++i) {
    for (size_t p = 0; p < size; ++p) {
      if constexpr (reading) assign(rows + i * size + p, data + i + batch * columns[p]);
      else assign(data + i + batch * columns[p], rows + i * size + p);
    }
  }
}

using Copy = void(const Array&, size_t first, size_t count, real* rows);

// Null for a class that holds no numbers.
Copy* reader(mxClassID type) {
  switch (type) {
    case mxDOUBLE_CLASS: return copy<double, true>;
    case mxSINGLE_CLASS: return copy<float, true>;
    case mxLOGICAL_CLASS:
    case mxUINT8_CLASS: return copy<uint8_t, true>;
    case mxINT8_CLASS: return copy<int8_t, true>;
    case mxUINT16_CLASS: return copy<uint16_t, true>;
    case mxINT16_CLASS: return copy<int16_t, true>;
    case mxUINT32_CLASS: return copy<uint32_t, true>;
    case mxINT32_CLASS: return copy<int32_t, true>;
    case mxUINT64_CLASS: return copy<uint64_t, true>;
    case mxINT64_CLASS: return copy<int64_t, true>;
    default: return nullptr;
  }
}

Copy* writer(mxClassID type) {
  return type == mxSINGLE_CLASS ? copy<float, false> : copy<double, false>;
}

constexpr mxClassID real_class = sizeof(real) == sizeof(float) ? mxSINGLE_CLASS : mxDOUBLE_CLASS;

// The samples from `first` on, if the model can use them where they are; else null.
real* in_place(const Array& array, size_t first) {
  const bool fits = array.data && array.type == real_class && !array.columns;
  return fits ? static_cast<real*>(array.data) + first * array.size : nullptr;
}

}  // namespace
}  // namespace portgui
