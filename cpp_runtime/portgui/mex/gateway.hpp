// The MEX function for the model in portgui::net, on the C API that MATLAB and Octave share.
#pragma once

#include "../threads.hpp"
#include "arguments.hpp"
#include "session.hpp"
#include "staleness.hpp"

namespace portgui {
namespace {

constexpr bool is_stateful = net::state_size > 0;
constexpr int argument_count = int(net::input_count) + is_stateful;
constexpr int label_position = int(net::output_count) + is_stateful;  // among the results
constexpr int result_count = label_position + is_classifier + is_multilabel;

struct Call {
  Array arrays[signal_count];  // an output that nobody asked for has no data
  int* labels;                 // null if nobody asked
  double* label_sets;          // likewise; a zeroed column-major matrix of samples by labels
  int* selected_indices;       // scratch for select_labels: one row for each thread
  double nan;                  // mxGetNaN(), which only the calling thread may call

  int operator()(size_t thread, size_t first, size_t count) const {
    if (!session.workers[thread].prepare()) return no_memory;
    for (const size_t end = first + count; first < end; first += block_rows) {
      if (const int status = block(thread, first, least(end - first, block_rows))) return status;
    }
    return 0;
  }

  // Writes 1 for each label of the sample's set, or NaN throughout if `y` holds NaN.
  void write_label_set(size_t thread, size_t sample, const real* y) const {
    constexpr size_t label_count = net::outputs[0].size;
    int* const indices = selected_indices + thread * label_count;
    const size_t batch = arrays[0].batch;
    const int count = select_labels(y, indices);
    for (int i = 0; i < count; ++i) label_sets[sample + size_t(indices[i]) * batch] = 1;
    for (size_t i = 0; count < 0 && i < label_count; ++i) label_sets[sample + i * batch] = nan;
  }

  int block(size_t thread, size_t first, size_t count) const {
    const Worker& worker = session.workers[thread];
    real* rows[signal_count];
    for (size_t i = 0; i < signal_count; ++i) {
      if ((rows[i] = in_place(arrays[i], first))) continue;
      rows[i] = worker.block(i);
      if (i < net::input_count) reader(arrays[i].type)(arrays[i], first, count, rows[i]);
    }
    if (const int status = run(worker.handle->model, rows, rows + net::input_count, count))
      return status;
    for (size_t i = net::input_count; i < signal_count; ++i) {
      if (arrays[i].data && !in_place(arrays[i], first))
        writer(arrays[i].type)(arrays[i], first, count, rows[i]);
    }
    for (size_t row = 0; labels && row < count; ++row) {
      const real* const y = rows[net::input_count] + row * net::outputs[0].size;
      labels[first + row] = label_index(y);
      if (label_sets) write_label_set(thread, first + row, y);
    }
    return 0;
  }
};

// NAME('threads', count)
void set_threads(int nlhs, int nrhs, const mxArray* prhs[]) {
  const bool is_scalar = nrhs == 2 && !nlhs && numbers(prhs[1], 2).size == 1;
  const double count = is_scalar ? mxGetScalar(prhs[1]) : 0;
  if (!(count >= 1 && count <= double(most_threads)) || count != double(size_t(count))) {
    PORTGUI_FAIL("threads", "Call " PORTGUI_NAME "('threads', n), with a whole n from 1 to %d.",
                 int(most_threads));
  }
  session.extra_threads = size_t(count) - 1;
}

// Returns the number of samples.
size_t read_inputs(Call& call, const mxArray* arguments[], int first_position, bool is_flat) {
  for (size_t i = 0; i < net::input_count; ++i) {
    const int position = first_position + int(i);
    Array& array = call.arrays[i] = samples(arguments[i], position, net::inputs[i], is_flat);
    if (array.batch != call.arrays[0].batch) {
      PORTGUI_FAIL("size", "Argument %d holds %.0f samples, but argument %d holds %.0f.", position,
                   double(array.batch), first_position, double(call.arrays[0].batch));
    }
    if (!is_flat) array.columns = columns_of(i, array.batch);
  }
  return call.arrays[0].batch;
}

void read_state(net::Model& model, const mxArray* argument, int position) {
  const Array state = numbers(argument, position);
  if (!state.size) return model.reset();
  if (state.size != net::state_size) {
    PORTGUI_FAIL(
        "state",
        "Argument %d must be [] or the state from the last call, of %.0f values, not %.0f.",
        position, double(net::state_size), double(state.size));
  }
  reader(state.type)(state, 0, 1, model.state());
}

mxArray* state_array(net::Model& model) {
  mxArray* const result = mxCreateUninitNumericMatrix(net::state_size, 1, real_class, mxREAL);
  convert(model.state(), static_cast<real*>(mxGetData(result)), net::state_size);
  return result;
}

void create_outputs(Call& call, size_t wanted, mxArray* plhs[]) {
  const size_t batch = call.arrays[0].batch;
  mxClassID type = mxDOUBLE_CLASS;
  for (size_t i = 0; i < net::input_count; ++i) {
    if (call.arrays[i].type == mxSINGLE_CLASS) type = mxSINGLE_CLASS;
  }
  for (size_t i = 0; i < net::output_count && i < wanted; ++i) {
    const net::Signal& signal = net::outputs[i];
    mwSize sizes[sizeof signal.shape / sizeof(size_t) + 1] = {mwSize(batch), 1};
    for (size_t axis = 0; axis < signal.rank; ++axis) sizes[axis + 1] = mwSize(signal.shape[axis]);
    plhs[i] =
        mxCreateUninitNumericArray(mwSize(signal.rank ? signal.rank + 1 : 2), sizes, type, mxREAL);
    call.arrays[net::input_count + i] = {mxGetData(plhs[i]), type, batch, signal.size,
                                         columns_of(net::input_count + i, batch)};
  }
}

void serve(int nlhs, mxArray* plhs[], int nrhs, const mxArray* prhs[]) {
  if (loaded_file.is_stale()) {
    PORTGUI_FAIL("stale", "The MEX file was replaced or removed after it was loaded. Run "
                          "\"clear %s\", and clear any handle to it.", PORTGUI_NAME);
  }
  if (nrhs && is_word(prhs[0], "threads")) return set_threads(nlhs, nrhs, prhs);
  const int is_stream = is_stateful && nrhs && is_word(prhs[0], "stream");
  const bool has_flag = nrhs == is_stream + argument_count + 1 && mxIsLogicalScalar(prhs[nrhs - 1]);
  if (nrhs != is_stream + argument_count + has_flag || nlhs > result_count) {
    PORTGUI_FAIL("usage", "Call it as %s. See help " PORTGUI_NAME ".", usage);
  }
  if (!start_session()) PORTGUI_FAIL("memory", "There is not enough memory for the model.");
  net::Model& model = session.workers[0].handle->model;

  Call call = {};
  const size_t batch = read_inputs(call, prhs + is_stream, 1 + is_stream,
                                   has_flag && mxIsLogicalScalarTrue(prhs[nrhs - 1]));
  if (is_stateful) {
    if (batch > 1 && !is_stream) {
      PORTGUI_FAIL(
          "size",
          "A model with state takes 1 sample, not %.0f. For consecutive ones, call " PORTGUI_NAME
          "('stream', ...).",
          double(batch));
    }
    read_state(model, prhs[is_stream + net::input_count], is_stream + argument_count);
  }
  create_outputs(call, nlhs ? size_t(nlhs) : 1, plhs);
  if (is_classifier && nlhs > label_position)
    call.labels = static_cast<int*>(mxMalloc(batch * sizeof(int)));

  const size_t threads = is_stateful ? 1 : 1 + session.extra_threads;
  if (is_multilabel && nlhs == result_count) {
    constexpr size_t label_count = net::outputs[0].size;
    plhs[result_count - 1] = mxCreateDoubleMatrix(mwSize(batch), mwSize(label_count), mxREAL);
    call.label_sets = static_cast<double*>(mxGetData(plhs[result_count - 1]));
    call.selected_indices = static_cast<int*>(mxMalloc(threads * label_count * sizeof(int)));
    call.nan = mxGetNaN();
  }
  const int status =
      portgui_threads_v1::spread(batch, net::tile, net::multiply_adds, threads, call);
  if (status == no_memory) PORTGUI_FAIL("memory", "There is not enough memory for the threads.");
  if (status)
    PORTGUI_FAIL("token", "A token id is outside the model's vocabulary (ids count from 0), or an "
                          "integer input is too large to be exact in the port's precision.");

  if (is_stateful && nlhs > int(net::output_count)) plhs[net::output_count] = state_array(model);
  if (call.labels) {
    plhs[label_position] = label_array(call.labels, batch);
    mxFree(call.labels);
  }
  if (call.selected_indices) mxFree(call.selected_indices);
}

}  // namespace
}  // namespace portgui

void mexFunction(int nlhs, mxArray* plhs[], int nrhs, const mxArray* prhs[]) {
  portgui::serve(nlhs, plhs, nrhs, prhs);
}
