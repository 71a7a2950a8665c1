// Finds the separator, the titles, the header and the first sample in the head of a table.
#pragma once

#include "header.hpp"
#include "rows.hpp"

namespace {
namespace portgui {

inline bool is_comment(const Row& row) { return !strcmp(row[0], "#") || !strncmp(row[0], "# ", 2); }

// What the samples look like, judged by the later half of the rows.
struct Body {
  Buffer<Row> rows;
  size_t width = 0, filled_count = 0;
  double number_fraction = 0;

  explicit Body(const Buffer<Row>& all_rows) {
    Buffer<Row> filled;
    for (const Row& row : all_rows) {
      if (row.count_filled() && !is_comment(row)) filled.append(row);
    }
    for (size_t i = filled.size / 2; i < filled.size; ++i) rows.append(filled[i]);
    if (!rows.size) return;
    Buffer<size_t> widths;
    size_t number_count = 0, cell_count = 0;
    for (const Row& row : rows) {
      const size_t count = row.count_filled();
      widths.append(row.size);
      if (count > filled_count) filled_count = count;
      for (size_t column = 0; column < row.size; ++column) {
        if (column == balance_.size) balance_.append(0);
        if (is_number(row[column])) {
          ++balance_[column], ++number_count, ++cell_count;
        } else if (!is_missing(row[column])) {
          --balance_[column], ++cell_count;
        }
      }
    }
    if (rows.size % 2 == 0) widths.append(filled[filled.size / 2 - 1].size);  // breaks a tie
    widths.sort([](size_t a, size_t b) { return a < b; });
    width = widths[widths.size / 2];
    number_fraction = double(number_count) / double(cell_count ? cell_count : 1);
  }

  bool holds_text(size_t column) const { return column < balance_.size && balance_[column] < 0; }

  // Whether the first column rises by 1 from row to row.
  bool counts_rows() const {
    for (size_t i = 0; i < rows.size; ++i) {
      const char* cell = rows[i][0];
      if (strlen(cell) > 9 || !is_integer(cell)) return false;
      if (atol(cell) != atol(rows[0][0]) + long(i)) return false;
    }
    return rows.size > 1;
  }

 private:
  Buffer<int> balance_;  // each column's numbers minus its other text
};

// The separator that yields the largest fraction of numbers; of two such, the earlier.
inline char detect_separator(Csv& csv) {
  RowBuffer head;
  if (Inputs::width() == 1) {
    csv.read_head(';', head);
    if (head.rows.size && head.rows[0].size == 1 && !head.rows[0].quotes_first_cell) {
      Buffer<char> key, expected;
      append_key(head.rows[0][0], key);
      append_key(get_value_name(0, 0), expected);
      // The header shows one column, so any comma is a decimal mark.
      if (!strcmp(key.data, expected.data)) return ';';
    }
  }
  char best = 0;
  double best_fraction = 0;
  for (const char* separator = "\t;|, "; *separator; ++separator) {
    if (!csv.head_contains(*separator) && !(*separator == ' ' && csv.head_contains('\t'))) continue;
    csv.read_head(*separator, head);
    const Body body(head.rows);
    if (body.width > 1 && (!best || body.number_fraction > best_fraction)) {
      best = *separator;
      best_fraction = body.number_fraction;
    }
  }
  return best ? best : ';';
}

// numpy.savetxt writes a # before the header, but a name may also start with one.
inline Row copy_names(const Row& row, size_t width, Buffer<const char*>& names) {
  const bool is_own_cell = !strcmp(row[0], "#") && row.size > width;
  names.resize(0);
  for (size_t column = is_own_cell; column < row.size; ++column) names.append(row[column]);
  if (!is_own_cell && *row[0] == '#') names[0] += 1 + strspn(names[0] + 1, " \t");
  const Row stripped{names.data, names.size, row.line};
  const bool keeps_sign =
      *row[0] == '#' && HeaderMatch(row).name_count > HeaderMatch(stripped).name_count;
  return keeps_sign ? row : stripped;
}

// A row's cells by kind. Text counts only in the columns that otherwise hold numbers.
struct RowProfile {
  size_t index, name_count;
  bool has_width, names_all, is_sample, may_be_sample, may_be_header, may_follow_header;

  RowProfile(size_t row_index, const Row& row, const Body& body) : index(row_index) {
    size_t numbers = 0, words = 0, malformed = 0, missing = 0;
    for (size_t column = 0; column < row.size; ++column) {
      const char* cell = row[column];
      const bool is_spreadsheet_error =  // such as #DIV/0!
          *cell == '#' && cell[1] >= 'A' && cell[1] <= 'Z' && strchr("!?", cell[strlen(cell) - 1]);
      if (is_number(cell) || is_spreadsheet_error) {
        ++numbers;
      } else if (*cell && !body.holds_text(column)) {
        const bool starts_like_number = is_digit(cell[strspn(cell, "-+.,($<>~")]);  // such as 5kg
        ++(is_missing(cell) ? missing : starts_like_number ? malformed : words);
      }
    }
    const size_t text = words + malformed, filled = row.count_filled();
    const bool is_full = filled + (body.filled_count > 2) >= body.filled_count;
    const bool comment = is_comment(row);
    is_sample = !comment && (numbers > text || (!text && (missing || (imputes && !*row[0]))));
    may_be_sample =
        !comment && (numbers ? (is_full || is_number(row[0])) && 2 * (numbers + malformed) >= words
                             : is_full && !words && malformed && malformed <= 2);
    const bool may_be_units =
        text > 1 || row.size < body.width || (text == filled && body.filled_count > 1);
    may_follow_header = comment || (!numbers && may_be_units);

    Buffer<const char*> storage;
    const Row names = copy_names(row, body.width, storage);
    const HeaderMatch match(names);
    name_count = match.name_count;
    names_all = match.columns.size;
    has_width = names.size == body.width;
    may_be_header = name_count ? is_full || name_count >= filled
                               : is_full && (comment ? has_width : !may_be_sample);
  }

  bool outranks(const RowProfile& other) const {
    return name_count != other.name_count ? name_count > other.name_count
                                          : has_width && !other.has_width;
  }
};

class Layout {
 public:
  size_t start = 0;  // the number of rows above the samples
  size_t width = 0;  // of the samples
  Row header;        // without cells if there is none

  Layout(const Buffer<Row>& rows, const char* path) : rows_(rows), body_(rows), path_(path) {
    if (!body_.rows.size) fail("%s holds no samples", path);
    width = body_.width;
    Buffer<RowProfile> above;
    size_t first_sample = 0;
    const RowProfile* best = scan_rows(above, first_sample);
    if (best && !take_header(*best)) best = nullptr;
    for (const RowProfile& row : above) {
      if (best ? row.index > best->index && !row.may_follow_header : row.may_be_sample) {
        first_sample = row.index;
        break;
      }
      start = row.index + 1;
      if (&row != best) note(row.index, "read as a title");
    }
    if (!best) {
      read_column_numbers(first_sample);
    } else if (best->name_count) {
      check_header_width();
      if (best->is_sample) note(best->index, "holds the feature names, so it is the header");
    }
  }

 private:
  void note(size_t index, const char* text) const {
    fprintf(stderr, "%s, line %zu: %s\n", path_, rows_[index].line, text);
  }

  // Collects the rows above `index`, the first that is clearly a sample. Returns their header.
  const RowProfile* scan_rows(Buffer<RowProfile>& above, size_t& index) const {
    size_t best = 0;
    bool has_header = false;
    for (; index < rows_.size; ++index) {
      if (!rows_[index].count_filled()) continue;
      const RowProfile row(index, rows_[index], body_);
      const bool is_named = row.names_all && !(has_header && above[best].names_all);
      if (row.is_sample && !is_named) break;
      if (is_named || (row.may_be_header && (!has_header || row.outranks(above[best])))) {
        best = above.size;
        has_header = true;
      }
      above.append(row);
    }
    return has_header ? &above[best] : nullptr;
  }

  const Row& get_last_sample() const { return body_.rows[body_.rows.size - 1]; }

  // Returns false if the row turns out to be a title.
  bool take_header(const RowProfile& row) {
    Buffer<const char*> storage;
    const Row names = copy_names(rows_[row.index], width, storage);
    const Row& sample = get_last_sample();
    if (names.size + 1 == width && *sample[sample.size - 1]) {
      if (sample.quotes_first_cell || body_.holds_text(0) || body_.counts_rows()) {
        names_.append("");  // R writes no name above the row names
      } else if (!row.name_count) {
        return false;
      }
    }
    for (size_t column = 0; column < names.size; ++column) names_.append(names[column]);
    header = {names_.data, names_.size, names.line};
    return true;
  }

  // Names cannot be trusted if either the header or the samples have a further column.
  void check_header_width() const {
    for (size_t column = 0; column < width || column < header.size; ++column) {
      if (column < width ? column >= header.size && *get_last_sample()[column] : *header[column]) {
        fail("%s, line %zu: the header has %zu cells, but the samples have %zu. Name every column",
             path_, header.line, header.size, width);
      }
    }
  }

  // Takes a first row of 0, 1, 2, ..., pandas' default header, for one if it is unlike the samples.
  void read_column_numbers(size_t index) {
    Buffer<Row> samples;
    for (size_t i = index + 1; i < rows_.size; ++i) {
      if (rows_[i].count_filled()) samples.append(rows_[i]);
    }
    if (!samples.size) return;
    const Row& first = rows_[index];
    size_t count = 0, fraction_count = 0, fraction_column_count = 0;
    bool has_name = false, has_index = !*first[0], repeats = samples[0].size == first.size;
    char expected[24] = "0";
    for (size_t column = 0; column < first.size; ++column) {
      repeats &= !strcmp(samples[0][column], first[column]);
      if (!is_number(first[column])) {
        has_name |= !is_missing(first[column]) && !body_.holds_text(column);
        continue;
      }
      if (strcmp(first[column], expected)) return;
      snprintf(expected, sizeof expected, "%zu", ++count);
      size_t value_count = 0;
      bool has_integer = false;
      for (const Row& row : samples) {
        has_integer |= is_integer(row[column]);
        value_count += !is_missing(row[column]);
      }
      if (!has_integer) fraction_count += value_count, ++fraction_column_count;
    }
    if (!count) return;
    for (const Row& row : samples) has_index &= *row[0] != 0;
    const bool continues = repeats || !strcmp(samples[0][0], expected);
    const bool is_unlike = has_name || fraction_count > 2;
    if (has_index || (count > 2 && is_unlike) || (count > 5 && !continues)) {
      for (size_t i = 0; i < first.size; ++i) names_.append(is_number(first[i]) ? "" : first[i]);
      if (has_index) names_[0] = "Unnamed: 0";
      header = {names_.data, names_.size, first.line};
      start = index + 1;
      note(index, "only numbers the columns, so it was read as the header");
    } else if (first.size == 2 && fraction_column_count == 2 && is_unlike) {
      fail("%s, line %zu is ambiguous: 0, 1 may be a header or a sample. Delete it, or write the "
           "sample as 0.0, 1.0", path_, first.line);
    } else if (count > 2 || is_unlike) {
      note(index, "read as a sample; delete it if it only numbers the columns");
    }
  }

  const Buffer<Row>& rows_;
  const Body body_;
  const char* const path_;
  Buffer<const char*> names_;
};

}  // namespace portgui
}  // namespace
