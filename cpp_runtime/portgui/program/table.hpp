// The samples in a table, one to a row. An invalid row ends the program.
#pragma once

#include "layout.hpp"

namespace {
namespace portgui {

class Table {
 public:
  size_t line = 0;                 // of the last sample
  bool has_missing_value = false;  // likewise

  explicit Table(const char* path) : csv_(path), separator_(detect_separator(csv_)) {
    RowBuffer head;
    csv_.read_head(separator_, head);
    const Layout layout(head.rows, path);
    const Row* const samples = head.rows.data + layout.start;
    const size_t sample_count = head.rows.size - layout.start;
    width_ = layout.width;
    detect_marks(samples, sample_count);
    select_columns(layout.header, samples, sample_count);
    has_started_ = layout.header.count_filled();
    csv_.start_samples(separator_, layout.start);
  }

  // Fills one sample of each input from the next row, if there is one.
  bool read_sample(net::real* const* x) {
    const Row row = next_row();
    if (!row.line) return false;
    line = row.line;
    has_missing_value = false;
    if (row.size) check_row(row);
    if (!has_marks_ && separator_ != ',') detect_marks(&row, 1);
    for (size_t i = 0, position = 0; i < net::input_count; ++i) {
      for (size_t k = 0; k < net::inputs[i].size; ++k) {
        x[i][k] = read_value(row, columns_[position++]);
      }
    }
    return true;
  }

 private:
  static constexpr size_t value_count = Inputs::width();

  void detect_marks(const Row* rows, size_t row_count) {
    MarkEvidence evidence;
    for (const Row* row = rows; row < rows + row_count; ++row) {
      for (size_t column = 0; column < row->size; ++column) evidence.add((*row)[column]);
    }
    has_marks_ = evidence.has_marks;
    marks_ = evidence.get_marks(separator_ == ';');
    if (separator_ != ';' || !evidence.has_only_point_groups()) return;
    for (size_t column = 0; column < width_; ++column) {
      const Row* marked = nullptr;
      bool has_integer = false;
      for (const Row* row = rows; row < rows + row_count; ++row) {
        const char* cell = (*row)[column];
        has_integer |= is_integer(cell);
        if (!marked && strchr(cell, '.') && is_number(cell)) marked = row;
      }
      if (marked && has_integer) {
        fail("%s, line %zu, column %zu: \"%.40s\" is ambiguous: the point may be a decimal mark or "
             "a thousands separator. Save the table without thousands separators and with decimal "
             "commas, or separate its cells with commas",
             csv_.path, marked->line, column + 1, (*marked)[column]);
      }
    }
  }

  void select_columns(const Row& header, const Row* rows, size_t row_count) {
    Buffer<bool> is_blank;
    is_blank.assign(width_, true);
    for (const Row* row = rows; row < rows + row_count; ++row) {
      for (size_t column = 0; column < width_; ++column) {
        if (*(*row)[column]) is_blank[column] = false;
      }
    }
    for (size_t column = 0; column < width_; ++column) {
      if (!is_blank[column]) min_width_ = column + 1;
      if (*header[column]) is_blank[column] = false;
    }
    const HeaderMatch match(header);
    for (size_t column : match.columns) columns_.append(column);
    if (!columns_.size) {
      select_in_order(header, is_blank);
      size_t name_count = 0;
      for (size_t column : columns_) name_count += *header[column] != 0;
      if (*match.error && (match.name_count || name_count >= (columns_.size > 1 ? 2u : 1u))) {
        fail("%s, line %zu: %s. Rename the columns (in UTF-8), or delete the header to take them "
             "in order", csv_.path, header.line, match.error);
      }
      if (name_count) {
        fprintf(stderr, "%s, line %zu: read as a header; the columns are taken in order\n",
                csv_.path, header.line);
      }
    }
    for (size_t column : columns_) {
      if (column >= min_width_) min_width_ = column + 1;
    }
  }

  // Leaves out blank columns, and the row names that pandas and R write first.
  void select_in_order(const Row& header, const Buffer<bool>& is_blank) {
    const bool has_names = header.count_filled() > (*header[0] ? 1u : 0u);
    size_t first = 0, end = width_;
    // Without names, only surplus columns at the margins: others may be missing values.
    while (!has_names && end > value_count && is_blank[end - 1]) --end;
    while (!has_names && !imputes && end - first > value_count && is_blank[first]) ++first;
    size_t unnamed_count = 0;
    for (size_t column = 0; column < width_; ++column) {
      const bool is_used = has_names ? !is_blank[column] : column >= first && column < end;
      (is_used ? columns_ : blank_columns_).append(column);
      unnamed_count += is_used && !*header[column];
    }
    while (columns_.size > value_count) {
      const char* name = header[columns_[0]];
      const bool is_index = *name ? skip_prefix(name, "Unnamed: ") && is_digit(*name) &&
                                        !name[strspn(name, "0123456789.")]
                                  : unnamed_count-- == 1;
      if (!is_index) break;
      memmove(columns_.data, columns_.data + 1, --columns_.size * sizeof(size_t));
    }
  }

  // Returns a row with line 0 at the end.
  Row next_row() {
    while (!next_sample_) {
      const Row* const row = csv_.read_row();
      if (!row) return Row();
      if (row->count_filled() || (imputes && row->size >= width_)) {
        next_sample_ = row;
      } else if (has_started_ && !empty_count_++) {
        empty_line_ = row->line;
      }
    }
    if (empty_count_ && imputes && width_ == 1) {  // in one column, it is a missing value
      --empty_count_;
      return {nullptr, 0, empty_line_++};
    }
    if (empty_count_ && !has_skipped_) {
      fprintf(stderr, "%s, line %zu: empty rows are skipped\n", csv_.path, empty_line_);
      has_skipped_ = true;
    }
    const Row row = *next_sample_;
    next_sample_ = nullptr;
    empty_count_ = 0;
    has_started_ = true;
    return row;
  }

  void check_row(const Row& row) const {
    if (columns_.size != value_count) {
      fail("%s, line %zu: found %zu columns, but the model takes %zu values. Delete surplus "
           "columns, or name the model's inputs in a header",
           csv_.path, line, columns_.size, value_count);
    }
    bool fits = row.size >= min_width_;
    for (size_t column = width_; column < row.size; ++column) fits &= !*row[column];
    if (!fits) {
      fail("%s, line %zu has %zu cells, but the others have %zu", csv_.path, line, row.size,
           width_);
    }
    for (size_t column : blank_columns_) {
      if (*row[column]) {
        fail("%s, line %zu, column %zu holds a value, but the column is empty in the first rows",
             csv_.path, line, column + 1);
      }
    }
  }

  net::real read_value(const Row& row, size_t column) {
    const char* cell = row[column];
    double value = 0;
    if (parse_number(cell, marks_, value)) {
      // Values below this bound round to a finite net::real.
      const double bound = sizeof(net::real) == sizeof(float) ? 0x1.ffffffp127 : HUGE_VAL;
      if (fabs(value) < bound || strpbrk(cell, "iI")) return net::real(value);
      fail("%s, line %zu, column %zu: \"%.40s\" is too large", csv_.path, line, column + 1, cell);
    }
    if (!is_missing(cell)) {
      fail("%s, line %zu, column %zu: \"%.40s\" is not a number (the decimal mark is '%c')",
           csv_.path, line, column + 1, cell, marks_.decimal);
    }
    if (!imputes) {
      fail("%s, line %zu, column %zu has no value, and the model does not impute", csv_.path, line,
           column + 1);
    }
    has_missing_value = true;
    return net::real(NAN);
  }

  Csv csv_;
  const char separator_;
  NumberMarks marks_;
  Buffer<size_t> columns_;        // the column of each input value
  Buffer<size_t> blank_columns_;  // those that were left out for being empty
  size_t width_ = 0, min_width_ = 0;
  const Row* next_sample_ = nullptr;
  size_t empty_count_ = 0, empty_line_ = 0;  // the empty rows above `next_sample_`, and the first
  bool has_marks_ = false, has_started_ = false, has_skipped_ = false;
};

}  // namespace portgui
}  // namespace
