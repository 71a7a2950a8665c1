// The kernels and the model's layers at one instruction-set level. engine.hpp includes this once
// per level, so neither it nor any kernel has an include guard.
namespace {
namespace portgui {
namespace PORTGUI_PASTE(level, PORTGUI_ISA) {

#ifdef PORTGUI_PLAIN
#include "kernels/vector_plain.hpp"
#else
#include "kernels/vector.hpp"
#endif
#include "kernels/functions.hpp"
#include "kernels/each.hpp"

#include PORTGUI_LAYERS

// A template, so that a model with nothing to gain from a batch compiles no code for one.
template <size_t Tile>
PORTGUI_APART int run_batch(const T* weights, T* scratch, T* state, const T* const* inputs,
                            T* const* outputs, size_t batch) {
  size_t done = 0;
  if constexpr (Tile > 1) {
    while (batch - done >= kFewestInTile) {
      const AtLeast<kFewestInTile> count{lesser(Tile, batch - done)};
      if (forward(count, done, weights, scratch, state, inputs, outputs)) return 1;
      done += count;
    }
  }
  for (; done < batch; ++done) {
    if (forward(Fixed<1>{}, done, weights, scratch, state, inputs, outputs)) return 1;
  }
  return 0;
}

inline int run(const T* weights, T* scratch, T* state, const T* const* inputs, T* const* outputs,
               size_t batch) {
  return batch == 1 ? forward(Fixed<1>{}, 0, weights, scratch, state, inputs, outputs)
                    : run_batch<kTile>(weights, scratch, state, inputs, outputs, batch);
}

}  // namespace level
}  // namespace portgui
}  // namespace

#if PORTGUI_ISA > 0 && defined(__clang__)
#pragma clang attribute pop
#elif PORTGUI_ISA > 0
#pragma GCC pop_options
#endif
#undef PORTGUI_ISA
#undef PORTGUI_TARGET
