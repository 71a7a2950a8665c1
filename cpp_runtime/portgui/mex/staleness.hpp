// Detects that the MEX file was replaced or removed while it stayed loaded. MATLAB and Octave keep
// running the loaded code until `clear`, so it would answer for the old model after a new export.
#pragma once

#include <errno.h>
#include <sys/stat.h>
#include <time.h>

namespace portgui {
namespace {

// Shorter than any export takes, and long enough that a loop of calls does not pay for `stat`.
constexpr double check_interval_seconds = 0.02;

double read_clock_seconds() {
#ifdef _WIN32
  return double(clock()) / CLOCKS_PER_SEC;  // wall time on Windows
#else
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return double(now.tv_sec) + 1e-9 * double(now.tv_nsec);
#endif
}

// Lives as long as the loaded code.
class LoadedFile {
 public:
  bool is_stale() {
    const double now = read_clock_seconds();
    if (!is_located_) {
      locate();
    } else if (!is_stale_ && now >= checked_at_ && now - checked_at_ < check_interval_seconds) {
      return false;
    } else if (path_[0]) {
      is_stale_ = has_changed();
    }
    checked_at_ = now;
    return is_stale_;
  }

 private:
  // Leaves `path_` empty, which disables the check, if the host cannot name the file.
  void locate() {
    is_located_ = true;
    mxArray* name = mxCreateString(mexFunctionName());
    mxArray* path = nullptr;
    if (mxArray* const error = mexCallMATLABWithTrap(1, &path, 1, &name, "which")) {
      mxDestroyArray(error);
    } else if (path) {
      if (mxGetString(path, path_, sizeof path_) || stat(path_, &status_)) path_[0] = 0;
      mxDestroyArray(path);
    }
    mxDestroyArray(name);
  }

  bool has_changed() const {
    struct stat current;
    if (stat(path_, &current)) return errno == ENOENT;
    return current.st_ino != status_.st_ino || current.st_mtime != status_.st_mtime ||
           current.st_size != status_.st_size;
  }

  bool is_located_;
  bool is_stale_;
  double checked_at_;
  char path_[4096];
  struct stat status_;
} loaded_file;

}  // namespace
}  // namespace portgui
