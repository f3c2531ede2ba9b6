#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "frame.hpp"
#include "platform.hpp"

namespace telemd::detail {

// RunQueueMeter measures how long the game's thread waits for a CPU. That thread only says which it
// is, in end_frame; the kernel's count is read by the one thread that calls wait.
class RunQueueMeter {
 public:
  static constexpr std::string_view kStat = "sched/run_queue";

  // Call it before the frame is handed over.
  void end_frame(const Frame &frame) {
    if (stopped()) {
      return;
    }
    if (const std::int64_t token = thread_token(); token != token_) {
      token_ = token;
      stay_.store(++moves_ << 32 | kernel_thread_id(), std::memory_order_relaxed);
    }
    end_ms_.store(frame.start_ms + frame.ms, std::memory_order_release);
  }

  void stop() { stopped_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  // The ms that a frame waited, or absent. Frames come in order, and those that ended between two
  // readings share the wait by their length.
  float wait(const Frame &frame) {
    if (stopped()) {
      return absent();
    }
    if (frame.start_ms + frame.ms > last_.end_ms) {
      read();
    }
    return share_ ? static_cast<float>(*share_) * frame.ms : absent();
  }

 private:
  struct Reading {
    double end_ms = 0;
    std::uint64_t stay = 0;
    std::optional<double> waited_ms;
  };

  void read() {
    Reading now;
    now.end_ms = end_ms_.load(std::memory_order_acquire);  // first, so that a move during its frames is seen
    now.stay = stay_.load(std::memory_order_relaxed);
    now.waited_ms = run_queue_ms(static_cast<std::uint32_t>(now.stay));
    const double span = now.end_ms - last_.end_ms;
    if (now.stay == last_.stay && span > 0 && now.waited_ms && last_.waited_ms && *now.waited_ms >= *last_.waited_ms) {
      // A reading may include waits of the frame being played. What cannot fit is carried over to it.
      const double waited = *now.waited_ms - *last_.waited_ms;
      const double owed = waited + carried_ms_;
      share_ = (std::min)(owed / span, 1.0);
      carried_ms_ = std::clamp(owed - span, 0.0, waited);
    } else {
      share_.reset();
      carried_ms_ = 0;
    }
    last_ = now;
  }

  // A count of the moves between threads in the high half, and the kernel's id of the thread in the low half.
  std::atomic<std::uint64_t> stay_{0};
  std::atomic<double> end_ms_{0};  // the run's clock at the newest frame's end
  std::atomic<bool> stopped_{false};

  // The game's own.
  std::int64_t token_ = 0;
  std::uint64_t moves_ = 0;

  // The reader's own.
  Reading last_;
  std::optional<double> share_;  // the part of each frame up to last_.end_ms that was spent waiting
  double carried_ms_ = 0;
};

}  // namespace telemd::detail
