// How a table writes numbers.
#pragma once

#include <float.h>
#include <math.h>

#include "support.hpp"

namespace {
namespace portgui {

struct NumberMarks {
  char decimal = '.';
  char grouping = 0;  // the thousands separator, where the file shows which it is
};

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }
inline char to_lower(char character) {
  return character >= 'A' && character <= 'Z' ? char(character - 'A' + 'a') : character;
}

inline bool equals_ignoring_case(const char* text, const char* lower_case) {
  while (*text && to_lower(*text) == *lower_case) ++text, ++lower_case;
  return !*text && !*lower_case;
}

// Advances `text` if it starts with `prefix`.
inline bool skip_prefix(const char*& text, const char* prefix) {
  const size_t length = strlen(prefix);
  if (strncmp(text, prefix, length)) return false;
  text += length;
  return true;
}

inline size_t count_digits(const char* text) { return strspn(text, "0123456789"); }

inline bool is_integer(const char* cell) {
  cell += *cell == '-';
  return *cell && !cell[count_digits(cell)];
}

inline bool is_missing(const char* cell) {
  static const char* const spellings[] = {"",     "na", "n/a",  "nan",  "-nan", "null",
                                          "none", "?",  "#n/a", "<na>", "-"};
  for (const char* spelling : spellings) {
    if (equals_ignoring_case(cell, spelling)) return true;
  }
  return false;
}

inline bool skip_group_separator(const char*& text, char grouping) {
  if (*text && (*text == grouping || *text == ' ' || *text == '\'')) return ++text, true;
  return skip_prefix(text, "\302\240") || skip_prefix(text, "\342\200\257");  // no-break spaces
}

// Whether `text` is digits with an optional fraction, and either thousands or an exponent.
inline bool is_unsigned_decimal(const char* text, NumberMarks marks) {
  size_t digit_count = count_digits(text);
  const bool may_group = digit_count && digit_count <= 3 && *text != '0';
  bool is_grouped = false;
  text += digit_count;
  while (may_group && *text && *text != marks.decimal &&
         skip_group_separator(text, marks.grouping)) {
    if (count_digits(text) != 3) return false;
    text += 3;
    is_grouped = true;
  }
  if (*text == marks.decimal) {
    const size_t fraction_length = count_digits(++text);
    text += fraction_length;
    digit_count += fraction_length;
  }
  if (!is_grouped && to_lower(*text) == 'e') {
    text += text[1] == '+' || text[1] == '-' ? 2 : 1;
    if (!is_digit(*text)) return false;
    text += count_digits(text);
  }
  return digit_count && !*text;
}

// `text` satisfies is_unsigned_decimal.
inline double convert_decimal(const char* text, char decimal) {
  // Up to 15 digits and their power of ten are exact, so one division rounds correctly.
  if (FLT_EVAL_METHOD == 0 && strlen(text) <= 15) {
    double digits = 0, scale = 1, step = 1;
    const char* end = text;
    for (; is_digit(*end) || *end == decimal; ++end) {
      if (*end == decimal) {
        step = 10;
      } else {
        digits = digits * 10 + (*end - '0');
        scale *= step;
      }
    }
    if (!*end) return digits / scale;
  }
  if (decimal == '.') {
    char* end;
    const double value = strtod(text, &end);
    if (!*end) return value;
  }
  Buffer<char> plain;
  for (; *text; ++text) {
    if (*text == decimal) plain.append('.');
    if (is_digit(*text) || strchr("eE+-", *text)) plain.append(*text);
  }
  plain.append(0);
  return strtod(plain.data, nullptr);
}

// Decimal numbers, infinity, true and false.
inline bool parse_number(const char* cell, NumberMarks marks, double& value) {
  const char* text = cell + (*cell == '-' || *cell == '+');
  const bool is_negative = *cell == '-' || (*cell == '\342' && skip_prefix(text, "\342\210\222"));
  if (is_unsigned_decimal(text, marks)) {
    value = convert_decimal(text, marks.decimal);
  } else if (equals_ignoring_case(text, "inf") || equals_ignoring_case(text, "infinity")) {
    value = HUGE_VAL;
  } else if (equals_ignoring_case(cell, "true") || equals_ignoring_case(cell, "false")) {
    value = to_lower(*cell) == 't';
  } else {
    return false;
  }
  if (is_negative) value = -value;
  return true;
}

inline bool is_number(const char* cell, char decimal) {
  double value;
  const NumberMarks marks{decimal, decimal == '.' ? ',' : '.'};
  const char* digits = cell + (*cell == '-');
  return is_digit(*digits) ? is_unsigned_decimal(digits, marks) : parse_number(cell, marks, value);
}

// With either decimal mark.
inline bool is_number(const char* cell) { return is_number(cell, '.') || is_number(cell, ','); }

// Collects what a table's cells show about its decimal mark.
struct MarkEvidence {
  bool has_marks = false, needs_point = false, needs_comma = false, has_comma = false;

  void add(const char* cell) {
    if (!strpbrk(cell, ".,")) return;
    const bool fits_point = is_number(cell, '.'), fits_comma = is_number(cell, ',');
    has_marks |= fits_point || fits_comma;
    needs_point |= fits_point && !fits_comma;
    needs_comma |= fits_comma && !fits_point;
    has_comma |= fits_comma && strchr(cell, ',');
  }

  // Whether every number with a mark is like 1.234.
  bool has_only_point_groups() const {
    return has_marks && !needs_point && !needs_comma && !has_comma;
  }

  NumberMarks get_marks(bool prefers_comma) const {
    if (needs_point != needs_comma) return {needs_point ? '.' : ',', needs_point ? ',' : '.'};
    return {prefers_comma && has_comma && !needs_point ? ',' : '.', 0};
  }
};

}  // namespace portgui
}  // namespace
