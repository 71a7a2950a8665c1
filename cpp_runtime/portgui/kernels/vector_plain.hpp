// The vector type V in standard C++. vector.hpp says what each function does.

#ifdef PORTGUI_SCALAR
constexpr size_t kLanes = 1;
constexpr size_t kRegisters = 3;
#else
constexpr size_t kLanes = 16 / sizeof(T);
constexpr size_t kRegisters = 16;
#endif

#if PORTGUI_BYTES == 4
using Unsigned = uint32_t;
#else
using Unsigned = uint64_t;
#endif

template <class Element>
struct Lanes {
  Element lane[kLanes];
  Element& operator[](size_t i) { return lane[i]; }
  Element operator[](size_t i) const { return lane[i]; }
};
using V = Lanes<T>;
using Bits = Lanes<Unsigned>;

#define PORTGUI_RETURN_LANES(Type, value)                    \
  Type result;                                               \
  PORTGUI_UNROLL                                             \
  for (size_t i = 0; i < kLanes; ++i) result[i] = (value);   \
  return result

PORTGUI_INLINE V splat(T x) { PORTGUI_RETURN_LANES(V, x); }
PORTGUI_INLINE V operator-(V a) { PORTGUI_RETURN_LANES(V, -a[i]); }
PORTGUI_INLINE V operator+(V a, V b) { PORTGUI_RETURN_LANES(V, a[i] + b[i]); }
PORTGUI_INLINE V operator-(V a, V b) { PORTGUI_RETURN_LANES(V, a[i] - b[i]); }
PORTGUI_INLINE V operator*(V a, V b) { PORTGUI_RETURN_LANES(V, a[i] * b[i]); }
PORTGUI_INLINE V operator/(V a, V b) { PORTGUI_RETURN_LANES(V, a[i] / b[i]); }
PORTGUI_INLINE Bits operator<<(Bits a, int n) { PORTGUI_RETURN_LANES(Bits, a[i] << n); }
PORTGUI_INLINE Bits operator>>(Bits a, int n) { PORTGUI_RETURN_LANES(Bits, a[i] >> n); }
PORTGUI_INLINE Bits operator|(Bits a, Bits b) { PORTGUI_RETURN_LANES(Bits, a[i] | b[i]); }

PORTGUI_INLINE Bits to_bits(V x) {
  Bits bits;
  memcpy(&bits, &x, sizeof x);
  return bits;
}

PORTGUI_INLINE V from_bits(Bits bits) {
  V x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

PORTGUI_INLINE V load(const T* p, Part part) { PORTGUI_RETURN_LANES(V, i < part.count ? p[i] : 0); }
PORTGUI_INLINE V load(const T* p, Whole = {}) { return load(p, Part{kLanes}); }

PORTGUI_INLINE void store(T* p, V x, Part part) {
  for (size_t i = 0; i < kLanes && i < part.count; ++i) p[i] = x[i];
}

PORTGUI_INLINE void store(T* p, V x, Whole = {}) { store(p, x, Part{kLanes}); }

PORTGUI_INLINE V multiply_add(V a, V b, V c) { PORTGUI_RETURN_LANES(V, a[i] * b[i] + c[i]); }

PORTGUI_INLINE V if_less(V a, V b, V yes, V no) {
  PORTGUI_RETURN_LANES(V, a[i] < b[i] ? yes[i] : no[i]);
}

PORTGUI_INLINE V if_at_most(V a, V b, V yes, V no) {
  PORTGUI_RETURN_LANES(V, a[i] <= b[i] ? yes[i] : no[i]);
}

PORTGUI_INLINE V if_equal(V a, V b, V yes, V no) {
  PORTGUI_RETURN_LANES(V, a[i] == b[i] ? yes[i] : no[i]);
}

PORTGUI_INLINE V if_above(Bits a, Unsigned b, V yes, V no) {
  PORTGUI_RETURN_LANES(V, a[i] > b ? yes[i] : no[i]);
}

PORTGUI_INLINE V first_lanes(V x, Part part, V rest) {
  PORTGUI_RETURN_LANES(V, i < part.count ? x[i] : rest[i]);
}

PORTGUI_INLINE V at_least(V limit, V x) { return if_less(x, limit, limit, x); }
PORTGUI_INLINE V at_most(V limit, V x) { return if_less(limit, x, limit, x); }

PORTGUI_INLINE V as_rounded(V x) {
  for (size_t i = 0; i < kLanes; ++i) {
    const volatile T stored = x[i];
    x[i] = stored;
  }
  return x;
}

template <size_t Distance>
PORTGUI_INLINE V exchange(V x) {
  PORTGUI_RETURN_LANES(V, x[i ^ Distance]);
}

template <size_t Run, size_t Start>
PORTGUI_INLINE V interleave(V a, V b) {
  PORTGUI_RETURN_LANES(V, i & Run ? b[i - Run + Start] : a[i + Start]);
}

#undef PORTGUI_RETURN_LANES
