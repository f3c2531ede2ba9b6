// What differs between systems and compilers. std::thread is not used: it reports failure only by
// an exception, and MinGW's default toolchain lacks it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace telemd::detail {

// A monotonic clock.
std::int64_t now_ns();
void sleep_ms(int ms);

// Reports whether value is from 0 to most. NaN is not, even under fast math.
bool is_within(double value, double most);

// Tells the calling thread from every other that is alive, and is never 0. A thread_local would do,
// but may allocate in a shared library.
#ifdef _WIN32
std::uintptr_t thread_key();
#elif defined(__linux__) && defined(__x86_64__)
inline std::uintptr_t thread_key() {
  std::uintptr_t thread_pointer = 0;
  __asm__ volatile("mov %%fs:0, %0" : "=r"(thread_pointer));
  return thread_pointer;
}
#else
inline std::uintptr_t thread_key() { return (std::uintptr_t)pthread_self(); }  // a pointer on some systems
#endif

// Tells the calling thread from every other without a system call. Both are 0 except on Linux.
std::int64_t thread_token();
std::uint32_t kernel_thread_id();
// How long a thread of this process has ever waited for a CPU, if the kernel says.
std::optional<double> run_queue_ms(std::uint32_t kernel_thread);

class Thread {
 public:
  Thread();
  ~Thread();

  [[nodiscard]] bool start(std::function<void()> body);
  void join();

 private:
  struct Native;
  std::function<void()> body_;
  std::unique_ptr<Native> native_;  // null unless running
};

class Mutex {
 public:
  Mutex();
  ~Mutex();

  void lock();
  void unlock();

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

}  // namespace telemd::detail
