// Matches a table's header with the feature names and input names of the model in portgui::net.
#pragma once

#include "csv.hpp"
#include "numbers.hpp"

namespace {
namespace portgui {

// Appends `name` in lower case, with one space for each run of spaces and underscores, and a 0.
inline void append_key(const char* name, Buffer<char>& key) {
  const size_t start = key.size;
  bool needs_space = false;
  while (*name) {
    const char own[] = {to_lower(*name), 0};
    const char* replacement = nullptr;
    for (const auto& pair : case_folding) {
      if (!replacement && (*own & 0x80) && skip_prefix(name, pair[0])) replacement = pair[1];
    }
    if (!replacement) replacement = own, ++name;
    if (strchr(" _\t\n", *replacement)) {
      needs_space = key.size > start;
      continue;
    }
    if (needs_space) key.append(' ');
    needs_space = false;
    while (*replacement) key.append(*replacement++);
  }
  key.append(0);
}

// For an input that has features, or size 1.
inline const char* get_value_name(size_t input, size_t index) {
  return input_features[input] ? input_features[input][index] : input_names[input];
}

class HeaderMatch {
 public:
  Buffer<size_t> columns;  // the column of each input value; empty unless all are named
  size_t name_count = 0;   // the features and inputs that the header refers to
  char error[400] = "";    // why the columns can be taken neither by name nor in order

  explicit HeaderMatch(const Row& header) : header_(header) {
    index_keys();
    bool has_features = false;
    for (size_t i = 0; i < net::input_count; ++i) {
      const size_t size = net::inputs[i].size;
      if (!input_features[i]) {
        match_input(input_names[i], size);
        continue;
      }
      has_features = true;
      for (size_t k = 0; k < size; ++k) {
        const size_t count = append_matches(input_features[i][k]);
        name_count += count > 0;
        if (count != 1) report_mismatch(input_features[i][k], 1, count);
      }
    }
    Buffer<bool> is_used;
    is_used.assign(header.size, false);
    for (size_t column : columns) {
      if (is_used[column] && !*error) {
        snprintf(error, sizeof error, "column \"%.100s\" matches several of the model's names",
                 header[column]);
      }
      is_used[column] = true;
    }
    if (*error) columns.resize(0);
    if (!name_count && !has_features) *error = 0;
  }

 private:
  struct Entry {
    const char* key;
    size_t column;
    bool names_one_value;  // whether it is the name of a feature or of an input of size 1
  };

  void index_keys() {
    for (size_t column = 0; column < header_.size; ++column) append_key(header_[column], keys_);
    const char* key = keys_.data;
    for (size_t column = 0; column < header_.size; ++column, key += strlen(key) + 1) {
      if (*header_[column]) entries_.append({key, column, false});
    }
    entries_.sort([](const Entry& a, const Entry& b) {
      const int order = strcmp(a.key, b.key);
      return order ? order < 0 : a.column < b.column;
    });
    for (size_t i = 0; i < net::input_count; ++i) {
      const size_t size = net::inputs[i].size;
      for (size_t k = 0; k < size && (input_features[i] || size == 1); ++k) {
        size_t index = find_key(get_value_name(i, k));
        while (has_key(index)) entries_[index++].names_one_value = true;
      }
    }
  }

  // Sets `key_` to the key of `name`, and returns the first entry that does not sort before it.
  size_t find_key(const char* name) {
    key_.resize(0);
    append_key(name, key_);
    size_t low = 0;
    for (size_t high = entries_.size; low < high;) {
      const size_t middle = (low + high) / 2;
      strcmp(entries_[middle].key, key_.data) < 0 ? low = middle + 1 : high = middle;
    }
    return low;
  }

  bool has_key(size_t index) {
    return index < entries_.size && !strcmp(entries_[index].key, key_.data);
  }

  // Appends the exact matches or, if there is none, those that differ in case or spacing.
  size_t append_matches(const char* name) {
    const size_t start = columns.size, first = find_key(name);
    for (int pass = 0; pass < 2 && columns.size == start; ++pass) {
      for (size_t index = first; has_key(index); ++index) {
        const size_t column = entries_[index].column;
        if (pass || !strcmp(header_[column], name)) columns.append(column);
      }
    }
    return columns.size - start;
  }

  void match_input(const char* name, size_t size) {
    size_t count = size == 1 ? append_matches(name) : 0;
    if (count) {
      ++name_count;
    } else {
      count = append_suffixed(name, size);
    }
    if (count != size) report_mismatch(name, size, count);
  }

  // Columns such as name_0, name_1 by their numbers, or such as name_x, name_y as they come.
  size_t append_suffixed(const char* name, size_t size) {
    struct Numbered {
      size_t number, column;
    };
    Buffer<Numbered> numbered;
    Buffer<size_t> prefixed;
    for (size_t index = find_key(name); index < entries_.size; ++index) {
      const Entry& entry = entries_[index];
      const char* suffix = entry.key;
      if (!skip_prefix(suffix, key_.data)) break;
      if (entry.names_one_value) continue;
      const bool has_separator = !*suffix || strchr(" .:[(-", *suffix);
      const char* digits = suffix + (*suffix && has_separator);
      const size_t digit_count = count_digits(digits);
      const char* end = digits + digit_count;
      const bool has_number = digit_count && digit_count <= 9 && !end[*end == ']' || *end == ')'];
      if (has_number && (has_separator || suffix == entry.key || !is_digit(suffix[-1]))) {
        numbered.append({size_t(atol(digits)), entry.column});
      } else if (has_separator && net::input_count > 1) {
        prefixed.append(entry.column);  // a sole input "x" is not the x of x, y, z
      }
    }
    name_count += numbered.size || prefixed.size;
    if (!numbered.size) {
      if (size == 1) return 0;
      prefixed.sort([](size_t a, size_t b) { return a < b; });
      for (size_t column : prefixed) columns.append(column);
      return prefixed.size;
    }
    numbered.sort([](const Numbered& a, const Numbered& b) { return a.number < b.number; });
    for (size_t i = 0; i < numbered.size; ++i) {
      if (numbered[i].number != i + (numbered[0].number == 1)) return 0;
      columns.append(numbered[i].column);
    }
    return numbered.size == size ? size : 0;
  }

  void report_mismatch(const char* name, size_t size, size_t match_count) {
    if (*error) return;
    if (size > 1) {
      snprintf(error, sizeof error,
               "input \"%.80s\" requires the columns \"%.80s_0\" to \"%.80s_%zu\", once each", name,
               name, name, size - 1);
    } else if (match_count) {
      snprintf(error, sizeof error, "several columns are named \"%.100s\"", name);
    } else {
      snprintf(error, sizeof error, "the header has no column \"%.100s\", which the model requires",
               name);
    }
  }

  const Row header_;
  Buffer<char> keys_, key_;
  Buffer<Entry> entries_;  // sorted by key
};

}  // namespace portgui
}  // namespace
