#pragma once

#include <atomic>
#include <functional>

#include "batcher.hpp"
#include "frame_picker.hpp"
#include "scope_collector.hpp"

namespace telemd::detail {

// ScopeFilter passes every frame on to a Batcher, and with it the scopes of those that matter.
class ScopeFilter {
 public:
  ScopeFilter(ScopeRing &ring, Batcher &batcher, std::function<void()> drop_frame)
      : ring_(ring), collector_(ring), batcher_(batcher), drop_frame_(std::move(drop_frame)) {}

  // Any thread may call this.
  void set_budget(std::size_t bytes_per_second) { budget_.store(bytes_per_second, std::memory_order_relaxed); }

  // May keep the frame until the next shows whether it comes before a slow one, and leave another in its place.
  void add(Frame &frame);
  // Passes on the frame that is being kept, if any, as one of this worth.
  void release(Worth worth);
  void gather(std::int64_t until_ns) { collector_.gather(until_ns); }

 private:
  static constexpr std::size_t kDefaultBudget = std::size_t{32} << 10;

  void pass(const Frame &frame, Spans &spans, Worth worth);
  FrameScopes afford(const Frame &frame, Spans &spans, Worth worth);

  ScopeRing &ring_;
  ScopeCollector collector_;
  FramePicker picker_;
  Batcher &batcher_;
  std::function<void()> drop_frame_;
  std::atomic<std::size_t> budget_{kDefaultBudget};

  Spans spans_;
  bool holding_ = false;
  Frame held_;
  Spans held_spans_;
  double bytes_per_span_ = 0;  // of the last frame that was encoded
};

}  // namespace telemd::detail
