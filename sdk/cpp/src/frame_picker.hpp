#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "frame.hpp"

namespace telemd::detail {

// Worth is why a frame's scopes are wanted. From kSlow on, each may spend bytes that the one before must leave.
enum class Worth : std::uint8_t { kNothing, kSample, kNeighbour, kSlow, kHitch, kWorst };

// FramePicker says which frames' scopes matter, and how many bytes each may take. It goes by the
// run's clock alone. Its rules are those of the Go SDK's scopes.Picker.
class FramePicker {
 public:
  // Frames come in order.
  Worth judge(const Frame &frame, double bytes_per_second);

  // The most that any frame may take, and what one of this worth may take now.
  [[nodiscard]] std::size_t frame_bytes() const;
  [[nodiscard]] std::size_t allowance(Worth worth) const;
  void spend(Worth worth, const Frame &frame, std::size_t bytes);

 private:
  [[nodiscard]] Worth rank(const Frame &frame) const;
  [[nodiscard]] float usual_ms() const;

  std::string phase_;
  double phase_start_ms_ = 0;
  std::array<float, 31> recent_{};  // the phase's last frames
  std::size_t frames_ = 0;
  bool after_slow_ = false;
  double next_sample_ms_ = 0;

  // Samples have a share of their own, so that a slow stretch still has frames to compare with.
  double burst_bytes_ = 0;
  double samples_owe_ = 0;
  double others_owe_ = 0;
  float worst_ms_ = 0;  // the longest frame sent since bytes ran short
};

}  // namespace telemd::detail
