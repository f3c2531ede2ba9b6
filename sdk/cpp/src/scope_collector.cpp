#include "scope_collector.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "wire.hpp"

namespace telemd::detail {
namespace {

// What is held of one frame, however long it lasts.
constexpr std::size_t kMaxHeldSpans = 65536;
constexpr std::size_t kMaxHeldTextBytes = std::size_t{4} << 20;
// Later threads go by their numbers.
constexpr std::size_t kMaxThreadNames = 1024;
constexpr std::size_t kNumberBytes = 4;

}  // namespace

void Spans::add(Span span, std::string_view span_name, std::string_view span_subject) {
  span.text_at = static_cast<std::uint32_t>(text.size());
  span.name_bytes = static_cast<std::uint16_t>(span_name.size());
  span.subject_bytes = static_cast<std::uint16_t>(span_subject.size());
  all.push_back(span);
  text.append(span_name).append(span_subject);
}

void Spans::keep_longest(std::size_t most) {
  if (all.size() <= most) {
    return;
  }
  std::vector<std::int64_t> lengths(all.size());
  std::transform(all.begin(), all.end(), lengths.begin(), std::mem_fn(&Span::ns));
  std::nth_element(lengths.begin(), lengths.begin() + static_cast<std::ptrdiff_t>(most), lengths.end(),
                   std::greater<>());
  Spans kept;
  kept.too_short_ns = lengths[most];
  for (const Span &span : all) {
    if (span.ns() > kept.too_short_ns) {
      kept.add(span, name(span), subject(span));
    }
  }
  kept.thinned = thinned + all.size() - kept.all.size();
  *this = std::move(kept);
}

void Spans::clear() {
  all.clear();
  text.clear();
  thinned = 0;
  too_short_ns = -1;
}

void ScopeCollector::gather(std::int64_t until_ns) {
  ScopeRing::Record record;
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    Lane &lane = lanes_[i];
    while (ring_.read(i, until_ns, record)) {
      switch (record.kind) {
        case ScopeRing::kBegin:
          lane.open.add({record.ns, 0, 0, 0, 0, 0}, record.name, record.subject);
          break;
        case ScopeRing::kEnd:
          end_innermost(lane, record.ns);
          break;
        case ScopeRing::kTimer:
          finish({record.started_ns, record.ns, 0, 0, 0, thread_of(lane, record.started_ns)}, record.name, {});
          break;
        case ScopeRing::kName:
          give_up_name(lane, record.ns);
          name_thread(lane, record.name, record.ns);
          break;
        default:
          while (!lane.open.all.empty()) {
            end_innermost(lane, record.ns);
          }
          give_up_name(lane, record.ns);
      }
    }
  }
}

void ScopeCollector::end_innermost(Lane &lane, std::int64_t ns) {
  Span span = lane.open.all.back();
  span.end_ns = ns;
  span.thread = thread_of(lane, span.start_ns);
  finish(span, lane.open.name(span), lane.open.subject(span));
  lane.open.text.resize(span.text_at);
  lane.open.all.pop_back();
}

void ScopeCollector::finish(const Span &span, std::string_view name, std::string_view subject) {
  if (ended_.all.size() >= kMaxHeldSpans || ended_.text.size() >= kMaxHeldTextBytes) {
    ended_.keep_longest(ended_.all.size() / 2);
  }
  if (span.ns() > ended_.too_short_ns) {
    ended_.add(span, name, subject);
  } else {
    ++ended_.thinned;
  }
}

void ScopeCollector::take(const Frame &frame, Spans &out) {
  gather(frame.end_ns);
  out.clear();
  std::swap(out, ended_);
  for (Lane &lane : lanes_) {
    for (auto span = lane.open.all.rbegin(); span != lane.open.all.rend(); ++span) {
      if (span->start_ns < frame.end_ns) {
        out.add({span->start_ns, frame.end_ns, 0, 0, 0, thread_of(lane, span->start_ns)}, lane.open.name(*span),
                lane.open.subject(*span));
      }
    }
  }
  const std::uint16_t game = frame.lane < lanes_.size() ? lanes_[frame.lane].thread : kGameThread;
  std::size_t kept = 0;
  for (Span span : out.all) {
    // Gathering runs ahead when the game's thread is held up between ending a frame and handing it over.
    if (span.end_ns > frame.end_ns) {
      ended_.add(span, out.name(span), out.subject(span));
    }
    span.start_ns = (std::max)(span.start_ns, frame.start_ns);
    span.end_ns = (std::min)(span.end_ns, frame.end_ns);
    span.thread = span.thread == game ? kGameThread : span.thread;
    if (span.ns() > 0) {
      out.all[kept++] = span;
    }
  }
  out.all.resize(kept);
}

std::uint16_t ScopeCollector::thread_of(Lane &lane, std::int64_t since_ns) {
  if (lane.thread == 0) {
    name_thread(lane, "", since_ns);
  }
  return lane.thread;
}

void ScopeCollector::give_up_name(Lane &lane, std::int64_t ns) {
  if (lane.thread != 0) {
    free_since_ns_[std::exchange(lane.thread, 0)] = ns;
  }
}

// Threads that share a name would share a stack, so the later ones get a number. Lanes are read one
// after another, so a name that no lane has now may still have been in use at since_ns.
void ScopeCollector::name_thread(Lane &lane, std::string_view name, std::int64_t since_ns) {
  if (!lane.open.all.empty()) {
    since_ns = (std::min)(since_ns, lane.open.all.front().start_ns);
  }
  const bool known = std::find(thread_names_.begin(), thread_names_.end(), name) != thread_names_.end();
  const bool named = !name.empty() && (known || thread_names_.size() < kMaxThreadNames);
  const std::string stem = named ? valid_utf8(name.substr(0, kMaxNameBytes - kNumberBytes)) : "thread";
  for (int number = 1; lane.thread == 0; ++number) {
    const std::string candidate = named && number == 1 ? stem : stem + " " + std::to_string(number);
    const auto thread = static_cast<std::uint16_t>(std::find(thread_names_.begin(), thread_names_.end(), candidate) -
                                                   thread_names_.begin());
    if (thread == thread_names_.size()) {
      thread_names_.push_back(candidate);
    }
    const auto freed = free_since_ns_.find(thread);
    if ((freed == free_since_ns_.end() || freed->second <= since_ns) &&
        std::none_of(lanes_.begin(), lanes_.end(), [thread](const Lane &each) { return each.thread == thread; })) {
      lane.thread = thread;
    }
  }
}

}  // namespace telemd::detail
