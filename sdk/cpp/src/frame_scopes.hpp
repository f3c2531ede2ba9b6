#pragma once

#include <string>
#include <vector>

#include "scope_collector.hpp"

namespace telemd::detail {

// FrameScopes is one frame's scopes as the wire wants them: parents first, with each text once.
struct FrameScopes {
  // Texts are given by their place, counted from 1. 0 is none, or the game's thread.
  struct Row {
    std::uint32_t thread, name, subject;
    float start_ms, ms;
  };

  FrameScopes() = default;
  // Leaves the shortest of spans out, if all would take over most_bytes or pass a limit of the wire.
  FrameScopes(const Frame &frame, Spans &spans, const ScopeCollector &collector, std::size_t most_bytes);

  // Appends them as fields of a batch that already has so many texts.
  void put(std::string &out, std::uint64_t frame, std::size_t earlier_texts) const;

  std::vector<Row> rows;
  std::vector<std::string> texts;
  std::size_t names = 0;
  std::size_t threads = 0;
  std::size_t bytes = 0;  // no less than put appends

 private:
  void fill(const Frame &frame, const Spans &spans, const ScopeCollector &collector);
};

}  // namespace telemd::detail
