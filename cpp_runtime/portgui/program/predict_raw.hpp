// Predicts and times binary arrays: all samples of the first input, then of the second, and so on.
#pragma once

#include "clock.hpp"
#include "rows.hpp"

namespace {
namespace portgui {

// The fastest of several rounds, in which each call gets other samples than the one before.
double seconds_per_sample(net::Model& model, Inputs& given, size_t batch) {
  constexpr size_t most_blocks = 256;
  size_t blocks = (given.length() < most_blocks ? given.length() : most_blocks) / batch;
  if (!blocks) blocks = 1;
  Inputs x;
  Outputs y;
  x.repeat(given, blocks * batch);
  y.resize(batch);
  const net::real* starts[most_blocks][net::input_count];
  for (size_t i = 0; i < blocks; ++i) memcpy(starts[i], x.from(i * batch), sizeof starts[i]);
  net::real* const* results = y.from(0);

  double best = 1e300;
  const double end = seconds() + 0.05;
  for (size_t calls = 1, rounds = 0, block = 0; rounds < 2 || seconds() < end;) {
    const double start = seconds();
    for (size_t call = 0; call < calls; ++call) {
      if (const int status = run(model, starts[block], results, batch)) fail("%s", message(status));
      if (++block == blocks) block = 0;
    }
    const double taken = seconds() - start, each = taken / double(calls * batch);
    if (taken < 5e-4) {
      calls *= 2;
    } else {
      ++rounds;
      if (each < best) best = each;
    }
  }
  return best;
}

// `batches` ends with a null pointer.
void predict_raw(net::Model& model, const char* source, const char* result, char** batches) {
  Inputs x;
  Outputs y;
  x.read(source);
  y.resize(x.length());
  if (const int status = run(model, x.from(0), y.from(0), x.length()))
    fail("%s: %s", source, message(status));
  FILE* file = open_file(result, "wb");
  if (fwrite(y.values.data, sizeof(net::real), y.values.size, file) != y.values.size ||
      fclose(file)) {
    fail("%s: %s", result, strerror(errno));
  }
  printf("instructions: %s\n", net::instruction_set());
  for (; *batches; ++batches) {
    char* end;
    const long batch = strtol(*batches, &end, 10);
    if (*end || batch < 1 || batch > 1 << 24) fail("%s is not a batch size", *batches);
    printf("batch %ld: %.4e seconds a sample\n", batch,
           seconds_per_sample(model, x, size_t(batch)));
  }
}

}  // namespace portgui
}  // namespace
