// The vector type V on the vector extensions of GCC and Clang: AVX-512, AVX2, or 16 bytes wide
// (SSE2, NEON). vector_plain.hpp has the same functions in standard C++.
//
// A few x86 instructions are named directly: <immintrin.h> takes longer to compile than a model.

constexpr size_t kLanes = (16 << PORTGUI_ISA) / sizeof(T);
#if PORTGUI_ISA == 2 || defined(__aarch64__)
constexpr size_t kRegisters = 32;
#else
constexpr size_t kRegisters = 16;
#endif

#if PORTGUI_BYTES == 4
#define PORTGUI_PS "ps"
#define PORTGUI_X86(name, width) __builtin_ia32_##name##ps##width
typedef int Integer;
typedef unsigned Unsigned;
typedef unsigned short LaneMask;
#else
#define PORTGUI_PS "pd"
#define PORTGUI_X86(name, width) __builtin_ia32_##name##pd##width
typedef long long Integer;
typedef unsigned long long Unsigned;
typedef unsigned char LaneMask;
#endif

typedef T V __attribute__((vector_size(kLanes * sizeof(T))));
typedef T Unaligned __attribute__((vector_size(sizeof(V)), aligned(sizeof(T)), may_alias));
typedef Integer Integers __attribute__((vector_size(sizeof(V))));
typedef Unsigned Bits __attribute__((vector_size(sizeof(V))));

PORTGUI_INLINE V splat(T x) { return x - V{}; }
PORTGUI_INLINE Bits to_bits(V x) { return reinterpret_cast<Bits>(x); }
PORTGUI_INLINE V from_bits(Bits x) { return reinterpret_cast<V>(x); }

PORTGUI_INLINE Integers lane_numbers() {
  Integers numbers{};
  PORTGUI_UNROLL
  for (size_t i = 0; i < kLanes; ++i) numbers[i] = static_cast<Integer>(i);
  return numbers;
}

PORTGUI_INLINE V load(const T* p, Whole = {}) { return *reinterpret_cast<const Unaligned*>(p); }
PORTGUI_INLINE void store(T* p, V x, Whole = {}) { *reinterpret_cast<Unaligned*>(p) = x; }

// The other lanes are zero.
PORTGUI_INLINE V load(const T* p, Part part) {
#if PORTGUI_ISA == 2
  return PORTGUI_X86(loadu, 512_mask)(p, V{}, static_cast<LaneMask>((1u << part.count) - 1));
#elif PORTGUI_ISA == 1
  const Integers wanted = lane_numbers() < static_cast<Integer>(part.count);
  return PORTGUI_X86(maskload, 256)(reinterpret_cast<const V*>(p), wanted);
#else
  V x{};
  PORTGUI_UNROLL
  for (size_t i = 0; i < kLanes; ++i) x[i] = i < part.count ? p[i] : 0;
  return x;
#endif
}

PORTGUI_INLINE void store(T* p, V x, Part part) {
#if PORTGUI_ISA == 2
  PORTGUI_X86(storeu, 512_mask)(p, x, static_cast<LaneMask>((1u << part.count) - 1));
#else
  PORTGUI_UNROLL
  for (size_t i = 0; i < kLanes; ++i) {
    if (i < part.count) p[i] = x[i];
  }
#endif
}

// a * b + c
PORTGUI_INLINE V multiply_add(V a, V b, V c) {
#if PORTGUI_ISA == 2 && !defined(__clang__)
  return PORTGUI_X86(vfmadd, 512_mask)(a, b, c, -1, 4);
#elif PORTGUI_ISA == 1 && !defined(__clang__)
  return PORTGUI_X86(vfmadd, 256)(a, b, c);
#elif defined(__clang__)
#pragma clang fp contract(on)
  return a * b + c;
#else
  return a * b + c;
#endif
}

PORTGUI_INLINE V if_less(V a, V b, V yes, V no) { return a < b ? yes : no; }
PORTGUI_INLINE V if_at_most(V a, V b, V yes, V no) { return a <= b ? yes : no; }
PORTGUI_INLINE V if_equal(V a, V b, V yes, V no) { return a == b ? yes : no; }
PORTGUI_INLINE V if_above(Bits a, Unsigned b, V yes, V no) { return a > b ? yes : no; }

// The first lanes of x, then those of `rest`.
PORTGUI_INLINE V first_lanes(V x, Part part, V rest) {
  return lane_numbers() < static_cast<Integer>(part.count) ? x : rest;
}

// x, but at least or at most `limit`. Where either is NaN, x is returned.
#if PORTGUI_ISA > 0
PORTGUI_INLINE V at_least(V limit, V x) {
  V y;
  __asm__("vmax" PORTGUI_PS " %2, %1, %0" : "=v"(y) : "v"(limit), "v"(x));
  return y;
}

PORTGUI_INLINE V at_most(V limit, V x) {
  V y;
  __asm__("vmin" PORTGUI_PS " %2, %1, %0" : "=v"(y) : "v"(limit), "v"(x));
  return y;
}

// A bit for each lane that is not zero. NaN is not.
PORTGUI_INLINE uint64_t nonzero_lanes(V x) {
#if PORTGUI_ISA == 2
  LaneMask lanes;
  __asm__("vcmpneq" PORTGUI_PS " %2, %1, %0" : "=k"(lanes) : "v"(x), "v"(V{}));
#else
  unsigned lanes;
  __asm__("vcmpneq" PORTGUI_PS " %1, %0, %0" : "+x"(x) : "x"(V{}));
  __asm__("vmovmsk" PORTGUI_PS " %1, %0" : "=r"(lanes) : "x"(x));
#endif
  return lanes;
}
#else
PORTGUI_INLINE V at_least(V limit, V x) { return limit > x ? limit : x; }
PORTGUI_INLINE V at_most(V limit, V x) { return limit < x ? limit : x; }
#endif

// Keeps -ffast-math from regrouping arithmetic across this value.
PORTGUI_INLINE V as_rounded(V x) {
#if defined(__x86_64__)
  __asm__("" : "+v"(x));
#elif defined(__aarch64__)
  __asm__("" : "+w"(x));
#else
  __asm__("" : "+m"(x));
#endif
  return x;
}

template <size_t... Lane>
struct LaneList {};
#if PORTGUI_ISA + (PORTGUI_BYTES == 4) == 3
using AllLanes = LaneList<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>;
#elif PORTGUI_ISA + (PORTGUI_BYTES == 4) == 2
using AllLanes = LaneList<0, 1, 2, 3, 4, 5, 6, 7>;
#elif PORTGUI_ISA + (PORTGUI_BYTES == 4) == 1
using AllLanes = LaneList<0, 1, 2, 3>;
#else
using AllLanes = LaneList<0, 1>;
#endif

// Lane i takes lane i ^ Distance.
template <size_t Distance, size_t... Lane>
PORTGUI_INLINE V exchange(V x, LaneList<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(x, x, (Lane ^ Distance)...);
#else
  return __builtin_shuffle(x, Integers{(Lane ^ Distance)...});
#endif
}

template <size_t Distance>
PORTGUI_INLINE V exchange(V x) {
  return exchange<Distance>(x, AllLanes{});
}

// Runs of Run lanes from a and from b in turn: their even runs, or with Start = Run their odd ones.
constexpr size_t interleaved(size_t lane, size_t run, size_t start) {
  return (lane & run ? kLanes + lane - run : lane) + start;
}

template <size_t Run, size_t Start, size_t... Lane>
PORTGUI_INLINE V interleave(V a, V b, LaneList<Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, interleaved(Lane, Run, Start)...);
#else
  return __builtin_shuffle(a, b, Integers{interleaved(Lane, Run, Start)...});
#endif
}

template <size_t Run, size_t Start>
PORTGUI_INLINE V interleave(V a, V b) {
  return interleave<Run, Start>(a, b, AllLanes{});
}

#undef PORTGUI_PS
#undef PORTGUI_X86
