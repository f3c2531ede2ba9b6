#include "frame_picker.hpp"

#include <algorithm>

namespace telemd::detail {
namespace {

// These take in all that the daemon's hitch rule finds by default.
constexpr float kSlowRatio = 1.5F;
constexpr float kSlowLeastMs = 2;
constexpr float kHitchRatio = 3;
constexpr float kHitchMs = 50;
constexpr float kFreezeMs = 500;
constexpr float kWorseRatio = 1.25F;

constexpr float kNormalRatio = 1.15F;
constexpr std::size_t kFramesBeforeSample = 4;
constexpr double kFirstSamplePauseMs = 250;
constexpr double kLongestSamplePauseMs = 5000;

constexpr double kBurstSeconds = 120;
constexpr double kSampleShare = 0.25;

bool is_play(const std::string &phase) { return phase.empty() || phase == "play"; }

}  // namespace

Worth FramePicker::judge(const Frame &frame, double bytes_per_second) {
  const double earned = bytes_per_second * frame.ms / 1000;
  burst_bytes_ = bytes_per_second * kBurstSeconds;
  samples_owe_ = (std::max)(0.0, samples_owe_ - earned * kSampleShare);
  others_owe_ = (std::max)(0.0, others_owe_ - earned * (1 - kSampleShare));
  if (allowance(Worth::kSlow) >= frame_bytes()) {
    worst_ms_ = 0;
  }
  if (frame.phase != phase_) {
    phase_ = frame.phase;
    phase_start_ms_ = next_sample_ms_ = frame.start_ms;
    frames_ = 0;
  }
  const Worth worth = rank(frame);
  after_slow_ = worth >= Worth::kSlow;
  recent_[frames_++ % recent_.size()] = frame.ms;
  return worth;
}

Worth FramePicker::rank(const Frame &frame) const {
  const float ms = frame.ms;
  const float usual = usual_ms();
  const float previous = frames_ == 0 ? 0 : recent_[(frames_ - 1) % recent_.size()];
  const bool slow = frames_ != 0 && ms > kSlowRatio * usual && ms > usual + kSlowLeastMs;
  const bool hitch = ms >= kFreezeMs || (ms >= kHitchMs && ms > kSlowRatio * (std::min)(usual, previous)) ||
                     (slow && ms > kHitchRatio * usual);
  if (hitch && is_play(frame.phase)) {
    return ms > kWorseRatio * worst_ms_ ? Worth::kWorst : Worth::kHitch;
  }
  if (hitch || slow) {
    return Worth::kSlow;
  }
  if (is_play(frame.phase) && frames_ >= kFramesBeforeSample && frame.start_ms >= next_sample_ms_ &&
      ms <= kNormalRatio * usual) {
    return Worth::kSample;
  }
  return after_slow_ ? Worth::kNeighbour : Worth::kNothing;
}

float FramePicker::usual_ms() const {
  const auto count = static_cast<std::ptrdiff_t>((std::min)(frames_, recent_.size()));
  if (count == 0) {
    return 0;
  }
  auto sorted = recent_;
  std::nth_element(sorted.begin(), sorted.begin() + (count - 1) / 2, sorted.begin() + count);
  return *(sorted.begin() + (count - 1) / 2);
}

std::size_t FramePicker::frame_bytes() const { return static_cast<std::size_t>(burst_bytes_ * kSampleShare); }

std::size_t FramePicker::allowance(Worth worth) const {
  const double share = worth == Worth::kWorst ? 1 : worth == Worth::kHitch ? 0.75 : 0.5;
  const double left = worth == Worth::kSample ? burst_bytes_ * kSampleShare - samples_owe_
                                              : burst_bytes_ * (1 - kSampleShare) * share - others_owe_;
  return static_cast<std::size_t>((std::max)(0.0, left));
}

void FramePicker::spend(Worth worth, const Frame &frame, std::size_t bytes) {
  if (worth == Worth::kSample) {
    samples_owe_ += static_cast<double>(bytes);
    // Samples come quickly at first, so that an early hitch has some.
    next_sample_ms_ =
        frame.start_ms + std::clamp((frame.start_ms - phase_start_ms_) / 2, kFirstSamplePauseMs, kLongestSamplePauseMs);
    return;
  }
  others_owe_ += static_cast<double>(bytes);
  if (worth >= Worth::kHitch) {
    worst_ms_ = (std::max)(worst_ms_, frame.ms);
  }
}

}  // namespace telemd::detail
