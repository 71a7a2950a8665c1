// Reads a .weights file: a signature of 56 bytes, a checksum of 8, and the packed weights.
// In version 2, a hash of 8 bytes for each input's and output's name follows.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {
namespace portgui {
namespace weights_file {

enum Result { good, unreadable, foreign, damaged };

constexpr size_t signature_bytes = 56;
constexpr size_t version_offset = 16;

// What the compiled model requires of a file. `name_count` is 0 if its shapes fix the order.
struct Expected {
  const char* signature;
  const uint64_t* name_hashes;
  size_t name_count;
};

uint64_t checksum(const void* values, size_t bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes / 4; ++i) {
    uint32_t word;
    memcpy(&word, static_cast<const char*>(values) + 4 * i, 4);
    sum += word * (2 * uint64_t(i) + 1);
  }
  return sum;
}

// Whether the names that both files have keep their relative order, and their indices too unless
// bit 0 of the hash marks a numbered name.
bool has_same_order(const Expected& expected, const uint64_t* hashes) {
  size_t previous_index = 0;
  for (size_t i = 0; i < expected.name_count; ++i) {
    for (size_t index = 0; index < expected.name_count; ++index) {
      if (hashes[index] != expected.name_hashes[i]) continue;
      if (index < previous_index || (index != i && !(hashes[index] & 1))) return false;
      previous_index = index;
    }
  }
  return true;
}

Result parse(FILE* file, const Expected& expected, uint64_t* hashes, void* values, size_t bytes) {
  char actual[signature_bytes] = {};
  const size_t length = fread(actual, 1, sizeof actual, file);
  const bool has_names = expected.name_count && actual[version_offset] != 1;
  if (expected.name_count && !has_names) actual[version_offset] = 2;  // version 1 is valid too
  if (memcmp(actual, expected.signature, length)) return foreign;
  const size_t hash_bytes = has_names ? expected.name_count * sizeof *hashes : 0;
  uint64_t sum;
  const bool whole = fread(&sum, sizeof sum, 1, file) == 1 &&
                     fread(values, 1, bytes, file) == bytes &&
                     fread(hashes, 1, hash_bytes, file) == hash_bytes && fgetc(file) == EOF;
  if (ferror(file)) return unreadable;
  if (!whole || sum != checksum(values, bytes) + checksum(hashes, hash_bytes)) return damaged;
  return !has_names || has_same_order(expected, hashes) ? good : foreign;
}

// No size is taken from the file: it must hold exactly `bytes` of weights.
template <size_t signal_count>
Result read(const char* path, const Expected& expected, void* values, size_t bytes) {
#ifdef _MSC_VER
  FILE* file = nullptr;
  fopen_s(&file, path, "rb");
#else
  FILE* file = fopen(path, "rb");
#endif
  if (!file) return unreadable;
  uint64_t hashes[signal_count] = {};
  const Result result = parse(file, expected, hashes, values, bytes);
  fclose(file);
  return result;
}

}  // namespace weights_file
}  // namespace portgui
}  // namespace
