// The inputs or the outputs of a number of samples, for the model in portgui::net.
#pragma once

#include "support.hpp"

namespace {
namespace portgui {

// One block that holds the first signal of all rows, then the second, and so on.
template <size_t count, const net::Signal (&signals)[count]>
struct Rows {
  Buffer<net::real> values;
  net::real* pointers[count];

  // The values in one row.
  static constexpr size_t width() {
    size_t sum = 0;
    for (const net::Signal& signal : signals) sum += signal.size;
    return sum;
  }

  size_t length() const { return values.size / width(); }

  void resize(size_t rows) { values.resize(rows * width()); }

  // A pointer to each signal of that row, valid until the next call.
  net::real* const* from(size_t row) {
    net::real* start = values.data;
    for (size_t i = 0; i < count; start += length() * signals[i++].size) {
      pointers[i] = start + row * signals[i].size;
    }
    return pointers;
  }

  void read(const char* path) {
    FILE* file = open_file(path, "rb");
    Buffer<char> bytes;
    for (size_t got = 1; got;) {
      const size_t before = bytes.size;
      bytes.resize(before + 65536);
      got = fread(&bytes[before], 1, 65536, file);
      bytes.resize(before + got);
    }
    if (ferror(file)) fail("%s: %s", path, strerror(errno));
    fclose(file);
    if (!bytes.size || bytes.size % (width() * sizeof(net::real))) {
      fail("%s does not hold whole samples of %zu values", path, width());
    }
    values.resize(bytes.size / sizeof(net::real));
    memcpy(values.data, bytes.data, bytes.size);
  }

  // Fills `rows` rows by repeating those of `source`.
  void repeat(Rows& source, size_t rows) {
    resize(rows);
    for (size_t row = 0; row < rows; ++row) {
      net::real *const *to = from(row), *const *sample = source.from(row % source.length());
      for (size_t i = 0; i < count; ++i)
        memcpy(to[i], sample[i], signals[i].size * sizeof(net::real));
    }
  }
};

using Inputs = Rows<net::input_count, net::inputs>;
using Outputs = Rows<net::output_count, net::outputs>;

}  // namespace portgui
}  // namespace
