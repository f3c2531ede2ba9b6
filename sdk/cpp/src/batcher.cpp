#include "batcher.hpp"

#include "wire.hpp"

namespace telemd::detail {
namespace {

constexpr double kCutAfterMs = 1000;
// The most that a batch's own numbers, zone and phase take.
constexpr std::size_t kBatchOverhead = 64 + 2 * kMaxNameBytes;

enum BatchField { kRun = 2, kFirstFrame, kStartMs, kZone, kPhase, kLast, kFrameMs, kStats, kEvents };
enum EventField { kEventFrame = 1, kEventKind, kEventName, kEventEntity, kEventAttrs };
enum StatField { kStatName = 1, kStatValues };

// Appends the frame's events as fields of a batch, and returns how many there are.
std::size_t put_events(std::string &out, const Frame &frame) {
  std::size_t count = 0;
  std::string event;
  for (std::string_view in = frame.events; !in.empty(); ++count) {
    event.clear();
    put_uint(event, kEventFrame, frame.number);
    put_uint(event, kEventEntity, take_number<std::uint64_t>(in));
    const auto attrs = take_number<std::uint8_t>(in);
    const std::string_view kind = take_text(in);
    put_text(event, kEventKind, kind.empty() ? "marker" : kind);
    put_text(event, kEventName, take_text(in));
    for (int i = 0; i < attrs; ++i) {
      const std::string_view key = take_text(in);
      put_map_entry(event, kEventAttrs, key, take_text(in));
    }
    put_bytes(out, kEvents, event);
  }
  return count;
}

}  // namespace

Batcher::Batcher(std::string_view run, const std::vector<std::string> &descriptions, RunQueueMeter &run_queue,
                 std::function<void(Batch)> send)
    : descriptions_(descriptions), run_queue_(run_queue), send_(std::move(send)) {
  put_bytes(run_, kRun, run);
}

void Batcher::count_new_stats(const Frame &frame) {
  for (; stats_ < frame.values.size(); ++stats_) {
    stat_bytes_ += descriptions_[stats_].size() + kStatOverhead - sizeof(float);
  }
}

std::size_t Batcher::room_for_scopes(const Frame &frame) {
  count_new_stats(frame);
  std::string events;
  put_events(events, frame);
  return kMaxBatchBytes - (std::min)(kMaxBatchBytes, bytes_without_payload(1) + events.size());
}

bool Batcher::add(const Frame &frame, const FrameScopes &scopes) {
  count_new_stats(frame);
  std::string events;
  const std::size_t event_count = put_events(events, frame);
  if (frame.number != end_frame() || !counts_allow(scopes) ||
      !fits(frame_ms_.size() + 1, event_count_ + event_count, payload_.size() + events.size() + scopes.bytes)) {
    flush();
  }
  if (!fits(1, event_count, events.size())) {
    return false;
  }
  if (frame_ms_.empty()) {
    open(frame.number, frame.start_ms, frame.zone, frame.phase);
  }
  frame_ms_.push_back(frame.ms);
  rows_.insert(rows_.end(), frame.values.begin(), frame.values.end());
  widths_.push_back(frame.values.size());
  waits_.push_back(frame.waited_ms);
  payload_ += events;
  event_count_ += event_count;
  scopes.put(payload_, frame.number, scope_counts_.texts);
  scope_counts_.rows += scopes.rows.size();
  scope_counts_.texts += scopes.texts.size();
  scope_counts_.names += scopes.names;
  scope_counts_.threads += scopes.threads;
  if (frame.start_ms + frame.ms - start_ms_ >= kCutAfterMs) {
    flush();
  }
  return true;
}

void Batcher::flush() {
  if (!frame_ms_.empty()) {
    cut(false);
  }
}

void Batcher::finish(std::uint64_t frames, double ms) {
  if (frame_ms_.empty() || end_frame() != frames) {
    flush();
    open(frames, ms, "", "");
  }
  cut(true);
}

std::size_t Batcher::bytes_without_payload(std::size_t frames) const {
  const std::size_t value_bytes = frames * (stats_ + 2) * sizeof(float);  // with frame_ms_ and waits_
  return run_.size() + kBatchOverhead + stat_bytes_ + value_bytes;
}

bool Batcher::fits(std::size_t frames, std::size_t events, std::size_t payload_bytes) const {
  return frames <= kMaxBatchFrames && events <= kMaxBatchEvents &&
         bytes_without_payload(frames) + payload_bytes <= kMaxBatchBytes;
}

bool Batcher::counts_allow(const FrameScopes &scopes) const {
  return scope_counts_.rows + scopes.rows.size() <= kMaxBatchScopes &&
         scope_counts_.names + scopes.names <= kMaxScopeNames &&
         scope_counts_.threads + scopes.threads <= kMaxScopeThreads;
}

void Batcher::open(std::uint64_t first_frame, double start_ms, std::string_view zone, std::string_view phase) {
  first_frame_ = first_frame;
  start_ms_ = start_ms;
  opening_ = run_;
  put_uint(opening_, kFirstFrame, first_frame);
  put_double(opening_, kStartMs, start_ms);
  put_text(opening_, kZone, zone);
  put_text(opening_, kPhase, phase);
}

// Turns the rows into a column for each stat that has a value.
void Batcher::put_stats(std::string &body) const {
  std::vector<float> column(widths_.size());
  std::string stat;
  for (std::size_t s = 0; s < stats_; ++s) {
    bool present = false;
    for (std::size_t i = 0, row = 0; i < widths_.size(); row += widths_[i++]) {
      column[i] = s < widths_[i] ? rows_[row + s] : absent();
      present = present || !is_absent(column[i]);
    }
    if (present) {
      stat = descriptions_[s];
      put_floats(stat, kStatValues, column.data(), column.size());
      put_bytes(body, kStats, stat);
    }
  }
  if (!run_queue_.stopped() && stats_ < kMaxBatchStats && !std::all_of(waits_.begin(), waits_.end(), is_absent)) {
    stat.clear();
    put_text(stat, kStatName, RunQueueMeter::kStat);
    put_floats(stat, kStatValues, waits_.data(), waits_.size());
    put_bytes(body, kStats, stat);
  }
}

void Batcher::cut(bool last) {
  Batch batch{opening_, frame_ms_.size(), last};
  put_uint(batch.body, kLast, last ? 1 : 0);
  put_floats(batch.body, kFrameMs, frame_ms_.data(), frame_ms_.size());
  put_stats(batch.body);
  batch.body += payload_;
  batch.body.shrink_to_fit();  // the buffer's bound counts sizes
  send_(std::move(batch));

  frame_ms_.clear();
  rows_.clear();
  widths_.clear();
  waits_.clear();
  payload_.clear();
  scope_counts_ = {};
  event_count_ = 0;
}

}  // namespace telemd::detail
