// How a frame travels from the game's thread to the one that cuts batches.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "limits.hpp"

namespace telemd::detail {

// Absent is a NaN, handled by its bits so that fast math cannot lose it.
inline float absent() {
  const std::uint32_t bits = 0x7fc00000U;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline bool is_absent(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return (bits & 0x7fffffffU) > 0x7f800000U;
}

// Frame's buffers are reserved once, and the game's thread never fills them beyond that.
struct Frame {
  Frame() {
    values.reserve(kMaxBatchStats);
    zone.reserve(kMaxNameBytes);
    phase.reserve(kMaxNameBytes);
    events.reserve(kMaxFrameEventBytes);
  }

  std::uint64_t number = 0;
  double start_ms = 0;
  float ms = 0;
  // When it ran by the scopes' clock, and the lane of the thread that ended it.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::size_t lane = 0;
  float waited_ms = 0;  // for a CPU; set once it has left the queue
  std::vector<float> values;
  std::string zone;
  std::string phase;
  // Each event is its entity, its count of attributes, then kind, name, keys and values as Texts.
  std::string events;
};

template <typename Number>
void append_number(std::string &out, Number value) {
  out.append(reinterpret_cast<const char *>(&value), sizeof value);
}

template <typename Number>
Number take_number(std::string_view &in) {
  Number value{};
  std::memcpy(&value, in.data(), sizeof value);
  in.remove_prefix(sizeof value);
  return value;
}

// A Text is its length and then its bytes.
using TextLength = std::uint16_t;

inline std::string_view take_text(std::string_view &in) {
  const auto length = take_number<TextLength>(in);
  const std::string_view text = in.substr(0, length);
  in.remove_prefix(length);
  return text;
}

// FrameQueue is a bounded, wait-free queue for one thread that pushes and one that pops.
class FrameQueue {
 public:
  // Copies a frame in, if there is room for all of it.
  bool push(const Frame &frame) {
    const Header header{frame.number, frame.start_ms,      frame.ms,          frame.start_ns,     frame.end_ns,
                        frame.lane,   frame.values.size(), frame.zone.size(), frame.phase.size(), frame.events.size()};
    std::uint64_t at = pushed_.load(std::memory_order_relaxed);
    const std::size_t size = sizeof header + header.values * sizeof(float) + header.zone + header.phase + header.events;
    if (size > kBytes - (at - popped_.load(std::memory_order_acquire))) {
      return false;
    }
    write(at, &header, sizeof header);
    write(at, frame.values.data(), header.values * sizeof(float));
    write(at, frame.zone.data(), header.zone);
    write(at, frame.phase.data(), header.phase);
    write(at, frame.events.data(), header.events);
    pushed_.store(at, std::memory_order_release);
    return true;
  }

  // Overwrites frame with the oldest one, if there is one.
  bool pop(Frame &frame) {
    std::uint64_t at = popped_.load(std::memory_order_relaxed);
    if (at == pushed_.load(std::memory_order_acquire)) {
      return false;
    }
    Header header{};
    read(at, &header, sizeof header);
    frame.number = header.number;
    frame.start_ms = header.start_ms;
    frame.ms = header.ms;
    frame.start_ns = header.start_ns;
    frame.end_ns = header.end_ns;
    frame.lane = header.lane;
    read_into(at, frame.values, header.values);
    read_into(at, frame.zone, header.zone);
    read_into(at, frame.phase, header.phase);
    read_into(at, frame.events, header.events);
    popped_.store(at, std::memory_order_release);
    return true;
  }

 private:
  // A quarter of a second of 8,000 stats at 240 fps.
  static constexpr std::size_t kBytes = std::size_t{2} << 20;

  struct Header {
    std::uint64_t number;
    double start_ms;
    float ms;
    std::int64_t start_ns, end_ns;
    std::size_t lane, values, zone, phase, events;
  };

  void write(std::uint64_t &at, const void *from, std::size_t size) {
    const std::size_t offset = at % kBytes;
    const std::size_t room = kBytes - offset;
    if (size > room) {
      std::memcpy(&bytes_[offset], from, room);
      std::memcpy(bytes_.data(), static_cast<const char *>(from) + room, size - room);
    } else if (size != 0) {
      std::memcpy(&bytes_[offset], from, size);
    }
    at += size;
  }

  void read(std::uint64_t &at, void *to, std::size_t size) const {
    const std::size_t offset = at % kBytes;
    const std::size_t first = (std::min)(size, kBytes - offset);
    std::memcpy(to, &bytes_[offset], first);
    std::memcpy(static_cast<char *>(to) + first, bytes_.data(), size - first);
    at += size;
  }

  template <typename Container>
  void read_into(std::uint64_t &at, Container &to, std::size_t count) const {
    to.resize(count);
    read(at, to.data(), count * sizeof(typename Container::value_type));
  }

  std::vector<char> bytes_ = std::vector<char>(kBytes);
  std::atomic<std::uint64_t> pushed_{0};
  std::atomic<std::uint64_t> popped_{0};
};

}  // namespace telemd::detail
