#include "scope_filter.hpp"

#include <utility>

namespace telemd::detail {

void ScopeFilter::add(Frame &frame) {
  collector_.take(frame, spans_);
  const std::size_t budget = budget_.load(std::memory_order_relaxed);
  if (budget == 0) {
    spans_.clear();
  }
  const Worth worth = picker_.judge(frame, static_cast<double>(budget));
  release(worth >= Worth::kSlow ? Worth::kNeighbour : Worth::kNothing);
  if (worth != Worth::kNothing || spans_.all.empty()) {
    pass(frame, spans_, worth);
    return;
  }
  holding_ = true;
  std::swap(held_, frame);
  std::swap(held_spans_, spans_);
}

void ScopeFilter::release(Worth worth) {
  if (std::exchange(holding_, false)) {
    pass(held_, held_spans_, worth);
  }
}

void ScopeFilter::pass(const Frame &frame, Spans &spans, Worth worth) {
  FrameScopes scopes;
  if (worth != Worth::kNothing && !spans.all.empty()) {
    scopes = afford(frame, spans, worth);
    if (!scopes.rows.empty()) {
      picker_.spend(worth, frame, scopes.bytes);
    }
    // A sample that must wait is no loss, as a later frame takes its place.
    if (worth != Worth::kSample || !scopes.rows.empty()) {
      ring_.lose(spans.thinned + spans.all.size() - scopes.rows.size());
    }
  }
  if (!batcher_.add(frame, scopes)) {
    drop_frame_();
  }
}

// Only the worst hitch is thinned to fit what is left. Time that thinning moves to a parent looks
// like growth, unless the frames that it is compared with were thinned alike.
FrameScopes ScopeFilter::afford(const Frame &frame, Spans &spans, Worth worth) {
  const std::size_t allowance = picker_.allowance(worth);
  const std::size_t most = (std::min)(picker_.frame_bytes(), batcher_.room_for_scopes(frame));
  if (worth == Worth::kWorst) {
    return {frame, spans, collector_, (std::min)(most, allowance)};
  }
  // A guess spares a long slow stretch the work of encoding frames that cannot be sent.
  if (allowance < most && static_cast<double>(allowance) < bytes_per_span_ * static_cast<double>(spans.all.size())) {
    return {};
  }
  FrameScopes scopes(frame, spans, collector_, most);
  bytes_per_span_ = static_cast<double>(scopes.bytes) / static_cast<double>(spans.all.size() + 1);
  if (scopes.bytes > allowance) {
    return {};
  }
  return scopes;
}

}  // namespace telemd::detail
