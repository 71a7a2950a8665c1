// Spreads the rows of a batch over threads.
// Exports of different ages may meet in one program: any change here needs a new version number.
#ifndef PORTGUI_THREADS_V1
#define PORTGUI_THREADS_V1

#include <stddef.h>

#ifdef _WIN32
#include <process.h>
// Declared as <windows.h> does, which would bring thousands of macros into the user's code.
extern "C" __declspec(dllimport) unsigned long __stdcall WaitForSingleObject(void*, unsigned long);
extern "C" __declspec(dllimport) int __stdcall CloseHandle(void*);
#else
#include <pthread.h>
#endif

namespace portgui_threads_v1 {

// Starting a thread takes about as long as this many multiply-adds.
constexpr size_t thread_cost = 2000000;

// Runs two jobs side by side, or in turn if no thread can be started.
template <class Job>
void run_both(Job& mine, Job& other) {
#ifdef _WIN32
  struct Entry {
    static unsigned __stdcall run(void* job) { return static_cast<Job*>(job)->run(), 0; }
  };
  const auto address = _beginthreadex(nullptr, 0, Entry::run, &other, 0, nullptr);
  mine.run();
  if (!address) return other.run();
  WaitForSingleObject(reinterpret_cast<void*>(address), 0xffffffff);
  CloseHandle(reinterpret_cast<void*>(address));
#else
  const auto entry = [](void* job) -> void* { return static_cast<Job*>(job)->run(), nullptr; };
  pthread_t thread;
  const bool started = pthread_create(&thread, nullptr, entry, &other) == 0;
  mine.run();
  if (!started) return other.run();
  pthread_join(thread, nullptr);
#endif
}

// The rows first .. first + count, for the threads thread .. thread + threads.
template <class Part>
struct Share {
  Part& part;
  size_t tile, thread, threads, first, count;
  int status;

  void run() {
    if (threads == 1) {
      status = part(thread, first, count);
      return;
    }
    const size_t kept = threads / 2, rows = (count + tile - 1) / tile * kept / threads * tile;
    Share mine{part, tile, thread, kept, first, rows, 0};
    Share other{part, tile, thread + kept, threads - kept, first + rows, count - rows, 0};
    run_both(mine, other);
    status = mine.status ? mine.status : other.status;
  }
};

// Calls part(thread, first, count) on up to `threads` threads, cutting the batch at multiples of
// `tile`, which changes no answer. Returns the first status that is not 0.
template <class Part>
int spread(size_t batch, size_t tile, size_t multiply_adds, size_t threads, Part& part) {
  const size_t grain = (thread_cost / multiply_adds / tile + 1) * tile;
  const size_t useful = batch < grain ? 1 : batch / grain;
  Share<Part> all{part, tile, 0, threads < useful ? threads : useful, 0, batch, 0};
  all.run();
  return all.status;
}

}  // namespace portgui_threads_v1

#endif
