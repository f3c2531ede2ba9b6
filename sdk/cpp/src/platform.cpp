#include "platform.hpp"

#include <chrono>
#include <cstring>

#ifdef _WIN32
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>

#include <ctime>
#endif

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <string>
#endif

namespace telemd::detail {

std::int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

bool is_within(double value, double most) {
  constexpr std::uint64_t kExponent = 0x7ffULL << 52;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits & kExponent) != kExponent && value >= 0 && value <= most;
}

#ifdef __linux__

// A pthread_t is reused as soon as its thread ends, and a thread_local may allocate in a shared library.
std::int64_t thread_token() {
  clockid_t clock = 0;
  return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? clock : 0;
}

std::uint32_t kernel_thread_id() { return static_cast<std::uint32_t>(syscall(SYS_gettid)); }

std::optional<double> run_queue_ms(std::uint32_t kernel_thread) {
  std::FILE *file = std::fopen(("/proc/self/task/" + std::to_string(kernel_thread) + "/schedstat").c_str(), "re");
  if (file == nullptr) {
    return std::nullopt;
  }
  std::uint64_t waited_ns = 0;
  std::uint64_t time_slices = 0;
  const int fields = std::fscanf(file, "%*s %" SCNu64 " %" SCNu64, &waited_ns, &time_slices);
  std::fclose(file);
  // A kernel that is not counting says "0 0 0".
  if (fields != 2 || time_slices == 0) {
    return std::nullopt;
  }
  return static_cast<double>(waited_ns) / 1e6;
}

#else

std::int64_t thread_token() { return 0; }
std::uint32_t kernel_thread_id() { return 0; }
std::optional<double> run_queue_ms(std::uint32_t) { return std::nullopt; }

#endif

#ifdef _WIN32

std::uintptr_t thread_key() { return GetCurrentThreadId(); }

void sleep_ms(int ms) { Sleep(static_cast<DWORD>(ms)); }

struct Thread::Native {
  HANDLE handle = nullptr;

  static unsigned __stdcall enter(void *body) {
    (*static_cast<std::function<void()> *>(body))();
    return 0;
  }
  bool start(void *body) {
    handle = reinterpret_cast<HANDLE>(_beginthreadex(nullptr, 0, enter, body, 0, nullptr));
    return handle != nullptr;
  }
  void join() const {
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
  }
};

struct Mutex::Native {
  SRWLOCK lock = SRWLOCK_INIT;
};

void Mutex::lock() { AcquireSRWLockExclusive(&native_->lock); }
void Mutex::unlock() { ReleaseSRWLockExclusive(&native_->lock); }

#else

void sleep_ms(int ms) {
  const timespec length{ms / 1000, ms % 1000 * 1000000L};
  nanosleep(&length, nullptr);
}

struct Thread::Native {
  pthread_t handle{};

  static void *enter(void *body) {
    (*static_cast<std::function<void()> *>(body))();
    return nullptr;
  }
  bool start(void *body) { return pthread_create(&handle, nullptr, enter, body) == 0; }
  void join() const { pthread_join(handle, nullptr); }
};

struct Mutex::Native {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
};

void Mutex::lock() { pthread_mutex_lock(&native_->lock); }
void Mutex::unlock() { pthread_mutex_unlock(&native_->lock); }

#endif

Thread::Thread() = default;
Thread::~Thread() { join(); }

bool Thread::start(std::function<void()> body) {
  body_ = std::move(body);
  native_ = std::make_unique<Native>();
  if (!native_->start(&body_)) {
    native_.reset();
  }
  return native_ != nullptr;
}

void Thread::join() {
  if (native_) {
    native_->join();
    native_.reset();
  }
}

Mutex::Mutex() : native_(std::make_unique<Native>()) {}
Mutex::~Mutex() = default;

}  // namespace telemd::detail
