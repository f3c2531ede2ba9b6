#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frame.hpp"
#include "frame_scopes.hpp"
#include "run_queue.hpp"

namespace telemd::detail {

// Batch is one encoded batch.
struct Batch {
  std::string body;
  std::size_t frames = 0;
  bool last = false;
};

// Batcher gathers frames, and cuts a batch for each second of them, or sooner to stay within the limits.
class Batcher {
 public:
  // The most that a stat's framing and one value add to its description.
  static constexpr std::size_t kStatOverhead = 12;

  // descriptions[i] is the encoded Stat of value i, less its values. It must be set before a frame holds that value.
  Batcher(std::string_view run, const std::vector<std::string> &descriptions, RunQueueMeter &run_queue,
          std::function<void(Batch)> send);

  // Does not keep a frame whose events alone overflow a batch: rules would misread part of them.
  [[nodiscard]] bool add(const Frame &frame, const FrameScopes &scopes);
  // The most bytes of scopes that add takes with this frame.
  [[nodiscard]] std::size_t room_for_scopes(const Frame &frame);
  void flush();
  // Sends the batch that ends a run of so many frames and milliseconds.
  void finish(std::uint64_t frames, double ms);

 private:
  void count_new_stats(const Frame &frame);
  [[nodiscard]] std::size_t bytes_without_payload(std::size_t frames) const;
  [[nodiscard]] bool fits(std::size_t frames, std::size_t events, std::size_t payload_bytes) const;
  [[nodiscard]] bool counts_allow(const FrameScopes &scopes) const;
  [[nodiscard]] std::uint64_t end_frame() const { return first_frame_ + frame_ms_.size(); }
  void open(std::uint64_t first_frame, double start_ms, std::string_view zone, std::string_view phase);
  void put_stats(std::string &body) const;
  void cut(bool last);

  std::string run_;
  const std::vector<std::string> &descriptions_;
  RunQueueMeter &run_queue_;
  std::function<void(Batch)> send_;
  std::size_t stats_ = 0;
  std::size_t stat_bytes_ = RunQueueMeter::kStat.size() + kStatOverhead;

  // The open batch.
  std::uint64_t first_frame_ = 0;
  double start_ms_ = 0;
  std::string opening_;
  std::vector<float> frame_ms_;
  std::vector<float> rows_;          // the values, frame after frame
  std::vector<std::size_t> widths_;  // how many of rows_ each frame has
  std::vector<float> waits_;         // what run_queue_ says of each frame
  std::string payload_;              // the events and scopes, encoded
  std::size_t event_count_ = 0;
  // Names and threads are counted afresh in each frame, which errs on the safe side.
  struct {
    std::size_t rows = 0, texts = 0, names = 0, threads = 0;
  } scope_counts_;
};

}  // namespace telemd::detail
