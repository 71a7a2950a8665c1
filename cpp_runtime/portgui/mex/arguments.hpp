// Checks the arguments of a call. An error never returns, so no frame may need a destructor.
#pragma once

#include <stdio.h>

#include "layout.hpp"

#define PORTGUI_FAIL(identifier, ...) mexErrMsgIdAndTxt(PORTGUI_NAME ":" identifier, __VA_ARGS__)

namespace portgui {
namespace {

// Such as "3x28x28".
struct SizeText {
  char text[160] = "";

  template <class Size>
  SizeText(const char* start, const Size* sizes, size_t count) {
    size_t used = size_t(snprintf(text, sizeof text, "%s", start));
    for (size_t i = 0; i < count && used < sizeof text; ++i) {
      used += size_t(
          snprintf(text + used, sizeof text - used, "%s%.0f", used ? "x" : "", double(sizes[i])));
    }
  }
};

// `position` counts the arguments from 1, for messages.
Array numbers(const mxArray* argument, int position) {
  const mxClassID type = mxGetClassID(argument);
  if (!reader(type)) {
    PORTGUI_FAIL("class", "Argument %d must be numeric or logical, not %s.", position,
                 mxGetClassName(argument));
  }
  if (mxIsComplex(argument))
    PORTGUI_FAIL("class", "Argument %d must be real, not complex.", position);
  if (mxIsSparse(argument)) PORTGUI_FAIL("class", "Argument %d is sparse; pass full(x).", position);
  return {mxIsEmpty(argument) ? nullptr : mxGetData(argument), type, 1,
          mxGetNumberOfElements(argument), nullptr};
}

// Whether the sizes are the signal's, apart from trailing ones.
bool is_sample(const mwSize* sizes, size_t count, const net::Signal& signal) {
  for (size_t axis = 0; axis < count || axis < signal.rank; ++axis) {
    if ((axis < count ? size_t(sizes[axis]) : 1) != (axis < signal.rank ? signal.shape[axis] : 1))
      return false;
  }
  return true;
}

// An input as a batch. With `is_flat`, it is a vector of whole samples in row-major order.
Array samples(const mxArray* argument, int position, const net::Signal& signal, bool is_flat) {
  Array array = numbers(argument, position);
  const size_t values = array.size, rank = size_t(mxGetNumberOfDimensions(argument));
  const mwSize* const sizes = mxGetDimensions(argument);
  if (is_flat) {
    if (!values || values % signal.size ||
        (size_t(sizes[0]) != values && size_t(sizes[1]) != values)) {
      PORTGUI_FAIL(
          "size",
          "With true as the last argument, argument %d must be a vector of N*%.0f values, not %s.",
          position, double(signal.size), SizeText("", sizes, rank).text);
    }
  } else if (!values ||
             !(is_sample(sizes + 1, rank - 1, signal) || is_sample(sizes, rank, signal))) {
    PORTGUI_FAIL("size",
                 "Argument %d must be %s, with N > 0 samples along the first dimension, not %s.",
                 position, SizeText(signal.rank ? "N" : "Nx1", signal.shape, signal.rank).text,
                 SizeText("", sizes, rank).text);
  }
  array.batch = values / signal.size;
  array.size = signal.size;
  return array;
}

bool is_word(const mxArray* argument, const char* word) {
  char text[16];
  return mxGetClassID(argument) == mxCHAR_CLASS &&
         mxGetNumberOfElements(argument) == strlen(word) &&
         !mxGetString(argument, text, sizeof text) && !strcmp(text, word);
}

}  // namespace
}  // namespace portgui
