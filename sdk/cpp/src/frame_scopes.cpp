#include "frame_scopes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "wire.hpp"

namespace telemd::detail {
namespace {

enum BatchField { kScopes = 12, kScopeTexts };
enum ScopeField { kFrame = 1, kStartMs = 5, kMs, kThreadRef, kNameRef, kSubjectRef };

// The most that each part takes on the wire. A row has its framing, its frame and its two times.
constexpr std::size_t kRowBytes = 2 + 7 + 10;
constexpr std::size_t kRefBytes = 4;
constexpr std::size_t kTextBytes = 3;

constexpr std::string_view kNoName = "(unnamed)";

// Times are whole steps of this many ms. Each start, end and length is then exact as a float, so
// that no child is rounded out of its parent.
double step_ms(const Frame &frame) {
  int exponent = 0;
  std::frexp(static_cast<double>(frame.end_ns - frame.start_ns) / 1e6, &exponent);
  return std::ldexp(1.0, exponent - 23);
}

}  // namespace

FrameScopes::FrameScopes(const Frame &frame, Spans &spans, const ScopeCollector &collector, std::size_t most_bytes) {
  spans.keep_longest((std::min)(kMaxBatchScopes, most_bytes / (kRowBytes + kRefBytes)));
  for (fill(frame, spans, collector); bytes > most_bytes || names > kMaxScopeNames || threads > kMaxScopeThreads;
       fill(frame, spans, collector)) {
    spans.keep_longest(spans.all.size() * 3 / 4);
  }
}

void FrameScopes::fill(const Frame &frame, const Spans &spans, const ScopeCollector &collector) {
  *this = {};
  // Of two with the same times, the one that ended later is the parent.
  std::vector<Span> sorted(spans.all.rbegin(), spans.all.rend());
  std::stable_sort(sorted.begin(), sorted.end(), [](const Span &a, const Span &b) {
    return std::tie(a.thread, a.start_ns, b.end_ns) < std::tie(b.thread, b.start_ns, a.end_ns);
  });

  std::unordered_map<std::string_view, std::uint32_t> refs;
  const auto ref = [&](std::string_view text) -> std::uint32_t {
    if (text.empty()) {
      return 0;
    }
    const auto [entry, is_new] = refs.try_emplace(text, static_cast<std::uint32_t>(texts.size() + 1));
    if (is_new) {
      texts.emplace_back(text);
      bytes += kTextBytes + text.size();
    }
    bytes += kRefBytes;
    return entry->second;
  };
  const auto ms_at = [&frame, step = step_ms(frame)](std::int64_t ns) {
    return std::floor(static_cast<double>(ns - frame.start_ns) / 1e6 / step) * step;
  };

  std::unordered_set<std::uint32_t> distinct_names;
  std::vector<std::int64_t> open_ends;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const Span &span = sorted[i];
    if (i == 0 || span.thread != sorted[i - 1].thread) {
      ++threads;
      open_ends.clear();
    }
    while (!open_ends.empty() && open_ends.back() <= span.start_ns) {
      open_ends.pop_back();
    }
    const double start = ms_at(span.start_ns);
    const double ms = ms_at(span.end_ns) - start;
    if (open_ends.size() == kMaxScopeDepth || ms == 0) {
      continue;
    }
    open_ends.push_back(span.end_ns);
    const std::uint32_t thread =
        span.thread == ScopeCollector::kGameThread ? 0 : ref(collector.thread_name(span.thread));
    const std::uint32_t name = ref(span.name_bytes == 0 ? kNoName : spans.name(span));
    rows.push_back({thread, name, ref(spans.subject(span)), static_cast<float>(start), static_cast<float>(ms)});
    distinct_names.insert(name);
    bytes += kRowBytes;
  }
  names = distinct_names.size();
}

void FrameScopes::put(std::string &out, std::uint64_t frame, std::size_t earlier_texts) const {
  for (const std::string &text : texts) {
    put_text(out, kScopeTexts, text);
  }
  std::string scope;
  const auto put_ref = [&](int field, std::uint32_t ref) {
    put_uint(scope, field, ref == 0 ? 0 : earlier_texts + ref);
  };
  for (const Row &row : rows) {
    scope.clear();
    put_uint(scope, kFrame, frame);
    put_float(scope, kStartMs, row.start_ms);
    put_float(scope, kMs, row.ms);
    put_ref(kThreadRef, row.thread);
    put_ref(kNameRef, row.name);
    put_ref(kSubjectRef, row.subject);
    put_bytes(out, kScopes, scope);
  }
}

}  // namespace telemd::detail
