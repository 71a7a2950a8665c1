// Splits delimited text into rows and cells.
#pragma once

#include "support.hpp"

namespace {
namespace portgui {

// A view of one row's cells, which have no surrounding spaces. A blank line has no cells.
struct Row {
  const char* const* cells = nullptr;
  size_t size = 0;
  size_t line = 0;  // where it starts
  bool quotes_first_cell = false;

  const char* operator[](size_t column) const { return column < size ? cells[column] : ""; }

  size_t count_filled() const {
    size_t count = 0;
    for (size_t column = 0; column < size; ++column) count += *cells[column] != 0;
    return count;
  }
};

// Owns the text of consecutive rows.
struct RowBuffer {
  Buffer<Row> rows;
  Buffer<char> text;
  Buffer<size_t> offsets;  // of each cell in `text`
  Buffer<const char*> cells;

  void clear() { rows.size = text.size = offsets.size = 0; }

  // Points the rows at their cells, once `text` has stopped growing.
  void link() {
    cells.resize(offsets.size);
    for (size_t i = 0; i < cells.size; ++i) cells[i] = &text[offsets[i]];
    for (size_t i = 0, first = 0; i < rows.size; first += rows[i++].size) {
      rows[i].cells = cells.data + first;
    }
  }
};

// Keeps the head of the file, which decides the layout, and streams the rest.
class Csv {
 public:
  const char* const path;

  explicit Csv(const char* name)
      : path(name), file_(strcmp(name, "-") ? open_file(name, "rb") : stdin) {
    constexpr size_t min_lines = 20, max_lines = 200, max_bytes = 1 << 15;
    for (size_t count = 0; count < max_lines;) {
      const int character = read_file();
      if (character == EOF) break;
      head_.append(char(character));
      if (head_.size == 3 && !memcmp(head_.data, "\357\273\277", 3)) head_.resize(0);  // a BOM
      if (character == '\n' && ++count >= min_lines && head_.size > max_bytes) break;
    }
  }
  ~Csv() { fclose(file_); }

  bool head_contains(char character) const {
    return head_.size && memchr(head_.data, character, head_.size);
  }

  // A `separator` of ' ' stands for any run of spaces and tabs.
  void read_head(char separator, RowBuffer& buffer) {
    rewind(separator, true);
    for (buffer.clear(); ahead_ != EOF;) append_row(buffer);
    buffer.link();
  }

  // Makes `read_row` start after the first `row_count` rows.
  void start_samples(char separator, size_t row_count) {
    rewind(separator, false);
    while (row_count--) read_row();
    checks_quotes_ = true;
  }

  // Returns null at the end. The row is valid until the next call.
  const Row* read_row() {
    if (ahead_ == EOF) return nullptr;
    current_.clear();
    append_row(current_);
    current_.link();
    return current_.rows.data;
  }

 private:
  void rewind(char separator, bool is_head_only) {
    separator_ = separator;
    other_separator_ = separator == ' ' ? '\t' : separator;
    is_head_only_ = is_head_only;
    offset_ = 0;
    line_ = 1;
    ahead_ = 0;
    advance();
  }

  int read_file() { return normalize(getc(file_)); }

  // Every kind of line end becomes one '\n'.
  int normalize(int character) {
    if (character > '\r') return after_return_ = false, character;
    if (after_return_ && character == '\n') character = getc(file_);
    after_return_ = character == '\r';
    if (character == EOF && ferror(file_)) fail("%s: %s", path, strerror(errno));
    if (character != EOF && character < '\t') {
      fail("%s is not UTF-8 text; it may be UTF-16, compressed or a workbook. Save it as CSV in "
           "UTF-8", path);
    }
    return after_return_ ? '\n' : character;
  }

  void advance() {
    line_ += ahead_ == '\n';
    ahead_ = offset_ < head_.size ? static_cast<unsigned char>(head_[offset_++])
             : is_head_only_      ? EOF
                                  : read_file();
  }

  static bool is_space(int character) { return character == ' ' || character == '\t'; }
  bool at_end_of_row() const { return ahead_ == '\n' || ahead_ == EOF; }
  bool at_end_of_cell() const {
    return ahead_ == separator_ || ahead_ == other_separator_ || at_end_of_row();
  }

  void skip_spaces() {
    while (is_space(ahead_) && (separator_ == ' ' || ahead_ != separator_)) advance();
  }

  void append_row(RowBuffer& buffer) {
    Row row;
    row.line = line_;
    skip_spaces();
    row.quotes_first_cell = ahead_ == '"';
    for (bool has_cell = !at_end_of_row(); has_cell; ++row.size) {
      append_cell(buffer, row.line);
      has_cell = !at_end_of_row();
      if (has_cell) advance();
      skip_spaces();
      if (separator_ == ' ') has_cell = !at_end_of_row();
    }
    if (ahead_ != EOF) advance();
    buffer.rows.append(row);
  }

  void append_cell(RowBuffer& buffer, size_t line) {
    Buffer<char>& text = buffer.text;
    size_t start = text.size;
    const bool is_quoted = ahead_ == '"';
    bool is_valid = !is_quoted || append_quoted(text);
    while (!at_end_of_cell()) {
      if (is_quoted && !is_space(ahead_)) is_valid = false;
      text.append(char(ahead_));
      if (is_quoted || is_head_only_ || offset_ < head_.size) {
        advance();
        continue;
      }
      int character;  // nearly all of a large file passes through this loop
      while ((character = getc(file_)) > '\r' && character != separator_) {
        text.append(char(character));
      }
      ahead_ = normalize(character);
    }
    if (checks_quotes_ && !is_valid) {
      fail("%s, line %zu: a quotation mark is never closed at the end of its cell", path, line);
    }
    const auto is_blank = [&](size_t i) { return is_space(text[i]) || text[i] == '\n'; };
    while (start < text.size && is_blank(start)) ++start;
    while (start < text.size && is_blank(text.size - 1)) --text.size;
    text.append(0);
    buffer.offsets.append(start);
  }

  // Returns whether the closing quotation mark exists.
  bool append_quoted(Buffer<char>& text) {
    for (advance(); ahead_ != EOF; advance()) {
      if (ahead_ == '"') {
        advance();
        if (ahead_ != '"') return true;
      }
      text.append(char(ahead_));
    }
    return false;
  }

  FILE* const file_;
  Buffer<char> head_;
  RowBuffer current_;
  size_t offset_ = 0, line_ = 1;
  int ahead_ = 0, separator_ = ',', other_separator_ = ',';
  bool after_return_ = false, is_head_only_ = true, checks_quotes_ = false;
};

}  // namespace portgui
}  // namespace
