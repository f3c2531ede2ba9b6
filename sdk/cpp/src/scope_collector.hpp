#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frame.hpp"
#include "scope_ring.hpp"

namespace telemd::detail {

// Span is a scope, or the part of one that lies within a frame.
struct Span {
  [[nodiscard]] std::int64_t ns() const { return end_ns - start_ns; }

  std::int64_t start_ns, end_ns;
  std::uint32_t text_at;  // where its name and subject are, in the text of its Spans
  std::uint16_t name_bytes, subject_bytes;
  std::uint16_t thread;
};

// Spans holds scopes in the order in which they ended.
struct Spans {
  [[nodiscard]] std::string_view name(const Span &span) const { return {text.data() + span.text_at, span.name_bytes}; }
  [[nodiscard]] std::string_view subject(const Span &span) const {
    return {text.data() + span.text_at + span.name_bytes, span.subject_bytes};
  }
  void add(Span span, std::string_view span_name, std::string_view span_subject);
  // Keeps at most so many, the longest. No child outlasts its parent, so each keeps its path.
  void keep_longest(std::size_t most);
  void clear();

  std::vector<Span> all;
  std::string text;
  std::uint64_t thinned = 0;       // how many were too short to keep
  std::int64_t too_short_ns = -1;  // the longest of those
};

// ScopeCollector empties the ring, and sorts its records into frames.
class ScopeCollector {
 public:
  // The thread that ends frames.
  static constexpr std::uint16_t kGameThread = 0;

  explicit ScopeCollector(ScopeRing &ring) : ring_(ring) {}

  // Makes room in the ring while a frame is still being played.
  void gather(std::int64_t until_ns);
  // Overwrites out with what ran during the frame. A scope that crosses the frame's start or end is cut there.
  void take(const Frame &frame, Spans &out);

  [[nodiscard]] const std::string &thread_name(std::uint16_t thread) const { return thread_names_[thread]; }

 private:
  struct Lane {
    Spans open;                // the stack of scopes that have not ended
    std::uint16_t thread = 0;  // 0 until it needs a name
  };

  void end_innermost(Lane &lane, std::int64_t ns);
  void finish(const Span &span, std::string_view name, std::string_view subject);
  std::uint16_t thread_of(Lane &lane, std::int64_t since_ns);
  void give_up_name(Lane &lane, std::int64_t ns);
  void name_thread(Lane &lane, std::string_view name, std::int64_t since_ns);

  ScopeRing &ring_;
  std::array<Lane, ScopeRing::kLanes> lanes_;
  std::vector<std::string> thread_names_{"game"};
  Spans ended_;
  std::unordered_map<std::uint16_t, std::int64_t> free_since_ns_;  // by thread
};

}  // namespace telemd::detail
