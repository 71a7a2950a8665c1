// What the parts of the program share. An error ends it with status 2.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {
namespace portgui {

#if defined(__GNUC__) && !defined(_WIN32)  // MinGW would check against an older printf
[[gnu::format(printf, 1, 2)]]
#endif
[[noreturn]] inline void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(2);
}

inline FILE* open_file(const char* path, const char* mode) {
  FILE* file = fopen(path, mode);
  if (!file) fail("%s: %s", path, strerror(errno));
  return file;
}

// A growing array of plain values. <vector> would make some compilers build a C++ library first.
template <class Value>
struct Buffer {
  Value* data = nullptr;
  size_t size = 0, capacity = 0;

  Buffer() = default;
  Buffer(const Buffer&) = delete;
  ~Buffer() { free(data); }

  Value& operator[](size_t index) const { return data[index]; }
  Value* begin() const { return data; }
  Value* end() const { return data + size; }

  void resize(size_t count) {
    if (count > capacity) {
      capacity = count > 2 * capacity ? count : 2 * capacity;
      void* const grown = capacity <= size_t(-1) / 2 / sizeof(Value)
                              ? realloc(data, capacity * sizeof(Value))
                              : nullptr;
      if (!grown) fail("there is not enough memory");
      data = static_cast<Value*>(grown);
    }
    size = count;
  }

  void append(Value value) {
    size < capacity ? void(++size) : resize(size + 1);
    data[size - 1] = value;
  }

  void assign(size_t count, Value value) {
    resize(count);
    for (Value& element : *this) element = value;
  }

  template <class IsLess>
  void sort(IsLess is_less) {
    if (size < 2) return;
    static const IsLess* compare;  // qsort passes no context
    compare = &is_less;
    qsort(data, size, sizeof(Value), [](const void* left, const void* right) {
      const Value &a = *static_cast<const Value*>(left), &b = *static_cast<const Value*>(right);
      return int((*compare)(b, a)) - int((*compare)(a, b));
    });
    compare = nullptr;
  }
};

}  // namespace portgui
}  // namespace
