// The elementwise functions on vectors. Each passes NaN on and is within a few units in the last
// place; exp flushes results too small for a normal number to zero.

constexpr bool kSingle = sizeof(T) == 4;
constexpr int kMantissa = kSingle ? 23 : 52;
constexpr T kBias = kSingle ? 127 : 1023;
constexpr T kIntegral = T(Unsigned(1) << kMantissa);  // from here on, every number is an integer
constexpr T kLargest = T(kSingle ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
constexpr Unsigned kInfinityBits = (Unsigned(2 * kBias) + 1) << kMantissa;
constexpr double kLn2 = 0.693147180559945309417;

PORTGUI_INLINE V constant(double x) { return splat(static_cast<T>(x)); }
PORTGUI_INLINE V zero() { return splat(0); }
PORTGUI_INLINE V one() { return splat(1); }

// From bits, because -ffast-math lets a compiler assume that these two do not exist.
PORTGUI_INLINE V special(Unsigned bits) {
  T x;
  memcpy(&x, &bits, sizeof x);
  return as_rounded(splat(x));
}
PORTGUI_INLINE V infinity() { return special(kInfinityBits); }
PORTGUI_INLINE V not_a_number() { return special(kInfinityBits | kInfinityBits >> 1); }

PORTGUI_INLINE V if_nan(V x, V yes, V no) {
  return if_above(to_bits(x) << 1, kInfinityBits << 1, yes, no);
}

PORTGUI_INLINE V abs(V x) { return from_bits(to_bits(x) << 1 >> 1); }
PORTGUI_INLINE V max(V a, V b) { return if_equal(a, a, at_least(a, b), a); }
PORTGUI_INLINE V min(V a, V b) { return if_equal(a, a, at_most(a, b), a); }
PORTGUI_INLINE V within(double limit, V x) {
  return at_most(constant(limit), at_least(constant(-limit), x));
}

// A function of the C library, lane by lane.
#if PORTGUI_BYTES == 4
#define PORTGUI_LIBM(name) ::name##f
#else
#define PORTGUI_LIBM(name) ::name
#endif
#define PORTGUI_LANEWISE(call)                     \
  for (size_t i = 0; i < kLanes; ++i) x[i] = call; \
  return x

inline V sin(V x) { PORTGUI_LANEWISE(PORTGUI_LIBM(sin)(x[i])); }
inline V cos(V x) { PORTGUI_LANEWISE(PORTGUI_LIBM(cos)(x[i])); }
inline V pow(V x, V y) { PORTGUI_LANEWISE(PORTGUI_LIBM(pow)(x[i], y[i])); }

PORTGUI_INLINE V sqrt(V x) {
#if PORTGUI_ISA > 0 && PORTGUI_BYTES == 4
  __asm__("vsqrtps %0, %0" : "+v"(x));
  return x;
#elif PORTGUI_ISA > 0
  __asm__("vsqrtpd %0, %0" : "+v"(x));
  return x;
#else
  PORTGUI_LANEWISE(PORTGUI_LIBM(sqrt)(x[i]));
#endif
}

PORTGUI_INLINE V rint(V x) {
  const V shift = if_less(x, zero(), splat(-kIntegral), splat(kIntegral));
  return if_less(abs(x), splat(kIntegral), as_rounded(x + shift) - shift, x);
}

PORTGUI_INLINE V floor(V x) {
  const V nearest = rint(x);
  return if_less(x, nearest, nearest - one(), nearest);
}

// c[0] + c[1] x + ... of the first Count coefficients.
template <size_t Count, size_t Stored>
PORTGUI_INLINE V polynomial(const double (&c)[Stored], V x) {
  V sum = constant(c[Count - 1]);
  PORTGUI_UNROLL
  for (size_t i = 2; i <= Count; ++i) sum = multiply_add(sum, x, constant(c[Count - i]));
  return sum;
}

// Adding this to x rounds it, and leaves the exponent field of 2^x in the lowest bits.
constexpr T kToExponent = T(1.5) * kIntegral + kBias;

// exp(x) = power * (1 + rest)
struct Exponential {
  V power, rest;
};

PORTGUI_INLINE Exponential exponential(V x) {
  static constexpr double odd[] = {1, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800};
  static constexpr double even[] = {1. / 2,     1. / 24,      1. / 720,
                                    1. / 40320, 1. / 3628800, 1. / 479001600};
  constexpr double ln2_head = kSingle ? 0x1.62ep-1 : 0x1.62e42feep-1;
  constexpr double ln2_tail = kSingle ? kLn2 - ln2_head : 1.9082149292705877e-10;
  const V shifted = as_rounded(multiply_add(x, constant(1 / kLn2), splat(kToExponent)));
  const V n = shifted - splat(kToExponent);
  const V head = as_rounded(multiply_add(n, constant(-ln2_head), x));
  const V r = multiply_add(n, constant(-ln2_tail), head);
  // Odd and even powers apart, which halves the wait for the result.
  constexpr size_t terms = kSingle ? 3 : 6;
  const V square = r * r;
  const V rest = multiply_add(r, polynomial<terms>(odd, square), square * polynomial<terms>(even, square));
  return {from_bits(to_bits(shifted) << kMantissa), rest};
}

// At these two ends, `power` becomes 0 and infinity.
PORTGUI_INLINE V above_underflow(V x) { return at_least(constant(-double(kBias) * kLn2), x); }
PORTGUI_INLINE V below_overflow(V x) { return at_most(constant(double(kBias + 1) * kLn2), x); }

PORTGUI_INLINE V exp_of_negative(V x) {
  const Exponential e = exponential(above_underflow(x));
  return multiply_add(e.power, e.rest, e.power);
}

PORTGUI_INLINE V exp(V x) {
  const Exponential e = exponential(below_overflow(above_underflow(x)));
  return e.power * (one() + e.rest);
}

PORTGUI_INLINE V expm1(V x) {
  const Exponential e = exponential(below_overflow(above_underflow(x)));
  return if_less(splat(kLargest), e.power, e.power, multiply_add(e.power, e.rest, e.power - one()));
}

PORTGUI_INLINE V sigmoid(V x) {
  const Exponential e = exponential(within(double(kBias) * kLn2, -x));
  return one() / multiply_add(e.power, e.rest, e.power + one());
}

// x P(x^2) / Q(x^2) for a function that is -1 and 1 beyond `end`.
template <size_t Count>
PORTGUI_INLINE V saturating(const double (&p)[Count], const double (&q)[Count], double end, V x) {
  const V square = at_most(constant(end * end), x * x);
  return within(1, x * polynomial<Count>(p, square) / polynomial<Count>(q, square));
}

// The coefficients of tanh and erf are minimax fits, with relative errors below 3e-8.
PORTGUI_INLINE V tanh(V x) {
#if PORTGUI_BYTES == 4
  static constexpr double p[] = {1, 1.338102695e-1, 3.495589647e-3, 2.060910577e-5, 1.335469081e-8};
  static constexpr double q[] = {1, 4.671434254e-1, 2.587698807e-2, 3.285637239e-4, 7.776570983e-7};
  return saturating(p, q, 9, x);
#else
  const Exponential e = exponential(within(40, x + x));
  const V grown = multiply_add(e.power, e.rest, e.power - one());
  return grown / (grown + splat(2));
#endif
}

PORTGUI_INLINE V erf(V x) {
#if PORTGUI_BYTES == 4
  static constexpr double p[] = {1.128379139,    1.935455076e-1, 5.310180930e-2,
                          3.883364928e-3, 2.845666904e-4, 1.986782813e-6};
  static constexpr double q[] = {1,              5.048577956e-1, 1.153501885e-1,
                          1.520729200e-2, 1.185576858e-3, 3.742022163e-5};
  return saturating(p, q, 4, x);
#else
  PORTGUI_LANEWISE(::erf(x[i]));
#endif
}

PORTGUI_INLINE V log(V x) {
  static constexpr double series[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                               2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  // x = m 2^n with m near 1. The first scaling moves x away from both ends of the range.
  const V moved = as_rounded(x * if_less(x, one(), constant(0x1p60), constant(0x1p-60)));
  const Bits field = to_bits(moved * constant(1.4142135623730951)) >> kMantissa;
  const V exponent = from_bits(field | to_bits(splat(kIntegral))) - splat(kIntegral + kBias);
  const V m = moved * from_bits(to_bits(splat(kToExponent) - as_rounded(exponent)) << kMantissa);
  const V n = as_rounded(exponent) + if_less(x, one(), splat(-60), splat(60));
  const V s = (m - one()) / (m + one());
  const V y = multiply_add(n, constant(kLn2), s * polynomial<kSingle ? 5 : 10>(series, s * s));
  const V outside = if_equal(x, zero(), -infinity(), not_a_number());
  return if_less(zero(), x, if_less(splat(kLargest), x, x, y), outside);
}

PORTGUI_INLINE V log1p(V x) {
  const V sum = as_rounded(one() + x);
  const V lost = (x - as_rounded(sum - one())) / sum;
  return log(sum) + if_less(abs(x), one(), lost, zero());
}

#undef PORTGUI_LANEWISE
#undef PORTGUI_LIBM
