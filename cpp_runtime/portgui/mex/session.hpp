// What lasts from one call to the next, until `clear`: a model and a buffer for each thread.
#pragma once

#include <stdlib.h>

#include "layout.hpp"

namespace portgui {
namespace {

constexpr size_t signal_count = net::input_count + net::output_count;
constexpr size_t most_threads = 256;

// The inputs, then the outputs.
constexpr const net::Signal& signal_at(size_t i) {
  return i < net::input_count ? net::inputs[i] : net::outputs[i - net::input_count];
}

constexpr size_t values_before(size_t end) {
  size_t sum = 0;
  for (size_t i = 0; i < end; ++i) sum += signal_at(i).size;
  return sum;
}

constexpr size_t width = values_before(signal_count);

// Samples are converted a block at a time: few enough to stay in the cache, and enough to use
// whole cache lines of each column.
constexpr size_t wanted_rows = width < 128       ? 4096 / width / 32 * 32
                               : width < 8192    ? 32
                               : width < 1 << 20 ? 16
                                                 : 1;
constexpr size_t block_rows = (wanted_rows + net::tile - 1) / net::tile * net::tile;

struct Worker {
  Handle* handle;
  real* rows;

  bool prepare() {
    if (!handle) handle = create();
    if (!rows) rows = static_cast<real*>(malloc(block_rows * width * sizeof(real) + 64));
    return handle && rows;
  }

  // Where a block of signal i is kept.
  real* block(size_t i) const {
    return rows + (0 - reinterpret_cast<uintptr_t>(rows)) % 64 / sizeof(real) +
           block_rows * values_before(i);
  }
};

struct Session {
  Worker workers[most_threads];
  size_t extra_threads;
  uint32_t* columns;  // list_columns of every signal
} session;

void end_session() {
  for (Worker& worker : session.workers) {
    destroy(worker.handle);
    free(worker.rows);
  }
  free(session.columns);
  memset(&session, 0, sizeof session);
}

bool start_session() {
  if (!session.columns) {
    session.columns = static_cast<uint32_t*>(malloc(width * sizeof(uint32_t)));
    if (!session.columns) return false;
    mexAtExit(end_session);
    for (size_t i = 0; i < signal_count; ++i)
      list_columns(signal_at(i), session.columns + values_before(i));
  }
  return session.workers[0].prepare();
}

// The columns of signal i in a MATLAB array, or null where both orders are the same.
const uint32_t* columns_of(size_t i, size_t batch) {
  const net::Signal& signal = signal_at(i);
  size_t long_axes = batch > 1;
  for (size_t axis = 0; axis < signal.rank; ++axis) long_axes += signal.shape[axis] > 1;
  return long_axes > 1 ? session.columns + values_before(i) : nullptr;
}

}  // namespace
}  // namespace portgui
