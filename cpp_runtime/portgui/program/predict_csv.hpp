// Prints one line of outputs for each row of a table, or stops at the first invalid row.
#pragma once

#include "table.hpp"

namespace {
namespace portgui {

// Row by row, so that an error names its line. Reading the text takes longer than a small model.
void predict_csv(net::Model& model, const char* path) {
  constexpr int digit_count = sizeof(net::real) == sizeof(float) ? 9 : 17;
  Table table(path);
  Inputs x;
  Outputs y;
  x.resize(1);
  y.resize(1);
  bool is_empty = true;
  for (; table.read_sample(x.from(0)); is_empty = false) {
    if (const int status = run(model, x.from(0), y.from(0), 1)) {
      fail("%s, line %zu: %s", path, table.line, message(status));
    }
    for (size_t i = 0; table.has_missing_value && i < y.values.size; ++i) {
      if (y.values[i] == y.values[i]) continue;
      fail("%s, line %zu has no value in a column that the model does not impute", path,
           table.line);
    }
    for (size_t i = 0; i < y.values.size; ++i) {
      printf("%s%.*g", i ? "," : "", digit_count, double(y.values[i]));
    }
    print_label_cell(y.values.data);
    putchar('\n');
  }
  if (is_empty) fail("%s holds no samples", path);
}

}  // namespace portgui
}  // namespace
