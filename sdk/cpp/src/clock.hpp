#pragma once

#include <cstdint>

#include "platform.hpp"

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#endif

namespace telemd::detail {

// Clock reads the CPU's counter where that is steady, at half the cost of the system's clock, and the
// system's clock elsewhere. Making one takes about 2 ms.
class Clock {
 public:
  Clock();

  // Ticks since the clock was made. They may jump back when the machine wakes from sleep.
  [[nodiscard]] std::int64_t ticks() const { return (use_counter_ ? counter() : now_ns()) - origin_; }
  [[nodiscard]] bool is_counter() const { return use_counter_; }
  // The same as ticks, for a caller that has asked is_counter.
  [[nodiscard]] std::int64_t counter_ticks() const { return counter() - origin_; }
  [[nodiscard]] std::int64_t to_ns(std::int64_t ticks) const {
    return static_cast<std::int64_t>(static_cast<double>(ticks) * ns_per_tick_);
  }
  [[nodiscard]] std::int64_t ns() const { return to_ns(ticks()); }

  static std::int64_t counter() {
#if defined(_MSC_VER) && defined(_M_X64)
    return static_cast<std::int64_t>(__rdtsc());
#elif defined(__x86_64__)
    return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#else
    return 0;
#endif
  }

 private:
  bool use_counter_;
  std::int64_t origin_ = 0;
  double ns_per_tick_ = 1;
};

}  // namespace telemd::detail
