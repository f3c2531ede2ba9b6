// The wire's limits on one batch, as in telemetry/limits.go, and how a batch's bytes are shared out.
#pragma once

#include <cstddef>

namespace telemd::detail {

constexpr std::size_t kMaxBatchBytes = (std::size_t{1} << 20) - (std::size_t{4} << 10);
constexpr std::size_t kMaxBatchFrames = 65536;
constexpr std::size_t kMaxBatchStats = 8192;
constexpr std::size_t kMaxBatchEvents = 32768;
constexpr std::size_t kMaxBatchScopes = 32768;
constexpr std::size_t kMaxScopeNames = 8192;
constexpr std::size_t kMaxScopeThreads = 1024;
constexpr std::size_t kMaxScopeDepth = 256;
constexpr std::size_t kMaxNameBytes = 512;
constexpr std::size_t kMaxTextBytes = 4096;

// These leave a quarter of a batch, at the least, for the events of one frame.
constexpr std::size_t kMaxRunBytes = kMaxBatchBytes / 4;
constexpr std::size_t kMaxStatBytes = kMaxBatchBytes / 2;

constexpr std::size_t kMaxFrameEventBytes = std::size_t{512} << 10;
constexpr std::size_t kMaxAttrs = 64;

}  // namespace telemd::detail
