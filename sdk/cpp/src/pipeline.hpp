#pragma once

#include <atomic>
#include <deque>
#include <limits>

#include "batcher.hpp"
#include "frame.hpp"
#include "platform.hpp"
#include "scope_filter.hpp"
#include "transport.hpp"

namespace telemd::detail {

// Pipeline cuts batches on one thread and sends them on another, so that a slow network never keeps
// frames from being collected. Both poll, as waking a thread would cost the game a system call.
class Pipeline {
 public:
  struct Options {
    std::string_view run;
    const std::vector<std::string> &descriptions;  // as for Batcher
    ScopeRing &scopes;
    Transport transport;
    std::function<void(const std::string &)> report;
    std::size_t buffer_bytes;
  };

  explicit Pipeline(Options options);

  [[nodiscard]] bool start();
  void push(const Frame &frame) {
    run_queue_.end_frame(frame);
    if (!frames_.push(frame)) {
      drop(1);
    }
  }
  void set_scope_budget(std::size_t bytes_per_second) { filter_.set_budget(bytes_per_second); }
  void stop_run_queue() { run_queue_.stop(); }
  void drop(std::uint64_t frames) { dropped_.fetch_add(frames, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_.load(std::memory_order_relaxed); }
  // Ends a run of so many frames and milliseconds, and joins the threads.
  void finish(std::uint64_t frames, double ms, std::uint32_t wait_ms);

 private:
  static constexpr std::int64_t kNever = (std::numeric_limits<std::int64_t>::max)();

  void cut_batches();
  void enqueue(Batch batch);
  bool dequeue(Batch &batch);
  Batch shift();
  void send_batches();
  bool deliver(const Batch &batch);
  [[nodiscard]] bool ending() const { return deadline_ns_.load() != kNever; }
  [[nodiscard]] bool out_of_time() const { return now_ns() >= deadline_ns_.load(); }

  FrameQueue frames_;
  RunQueueMeter run_queue_;
  Batcher batcher_;
  const Clock &clock_;
  ScopeFilter filter_;
  Transport transport_;
  std::function<void(const std::string &)> report_;
  std::size_t buffer_bytes_;
  std::atomic<std::uint64_t> dropped_{0};

  // The run's end is written before the deadline, and read after it.
  std::uint64_t end_frames_ = 0;
  double end_ms_ = 0;
  std::atomic<std::int64_t> deadline_ns_{kNever};

  Mutex mutex_;  // guards the two fields below
  std::deque<Batch> waiting_;
  std::size_t waiting_bytes_ = 0;

  Thread cutter_;
  Thread sender_;
};

}  // namespace telemd::detail
