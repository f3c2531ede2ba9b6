#include "clock.hpp"

#include <array>
#include <cstdio>
#include <cstring>
#include <limits>

#if defined(__x86_64__) && !defined(_MSC_VER)
#include <cpuid.h>
#endif

namespace telemd::detail {
namespace {

constexpr int kCalibrationMs = 2;

// Reports whether the counter runs at one rate in every power state.
bool counter_is_invariant() {
  [[maybe_unused]] constexpr unsigned kPowerLeaf = 0x80000007U;
  std::array<unsigned, 4> registers{};
#if defined(_MSC_VER) && defined(_M_X64)
  __cpuid(reinterpret_cast<int *>(registers.data()), static_cast<int>(kPowerLeaf));
#elif defined(__x86_64__)
  __get_cpuid(kPowerLeaf, registers.data(), &registers[1], &registers[2], &registers[3]);
#endif
  return (registers[3] & 1U << 8) != 0;
}

// Linux stops offering a counter that it has caught differing between cores.
bool kernel_distrusts_counter() {
#ifdef __linux__
  if (std::FILE *file = std::fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re")) {
    std::array<char, 256> line{};
    const bool read = std::fgets(line.data(), line.size(), file) != nullptr;
    std::fclose(file);
    return read && std::strstr(line.data(), "tsc") == nullptr;
  }
#endif
  return false;
}

struct Reading {
  std::int64_t ticks, ns;
};

// Reads both clocks at one moment. Of several tries, the quickest was not interrupted.
Reading read_both() {
  Reading best{};
  std::int64_t quickest = (std::numeric_limits<std::int64_t>::max)();
  for (int i = 0; i < 16; ++i) {
    const std::int64_t before = now_ns();
    const std::int64_t ticks = Clock::counter();
    const std::int64_t took = now_ns() - before;
    if (took < quickest) {
      quickest = took;
      best = {ticks, before + took / 2};
    }
  }
  return best;
}

}  // namespace

Clock::Clock() : use_counter_(counter_is_invariant() && !kernel_distrusts_counter()) {
  if (use_counter_) {
    const Reading first = read_both();
    while (now_ns() - first.ns < kCalibrationMs * std::int64_t{1000000}) {
      sleep_ms(kCalibrationMs);
    }
    const Reading second = read_both();
    use_counter_ = second.ticks > first.ticks;
    if (use_counter_) {
      ns_per_tick_ = static_cast<double>(second.ns - first.ns) / static_cast<double>(second.ticks - first.ticks);
    }
  }
  origin_ = ticks();
}

}  // namespace telemd::detail
