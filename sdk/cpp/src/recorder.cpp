// The C interface, and all that runs on the game's threads.
#include <memory>
#include <unordered_map>

#include "experiment.hpp"
#include "pipeline.hpp"
#include "run.hpp"
#include "telemd/telemd.h"
#include "wire.hpp"

using namespace telemd::detail;

struct telemd_recorder {
  void report(const std::string &message) const {
    if (on_error != nullptr) {
      on_error(user, message.c_str());
    }
  }

  void (*on_error)(void *, const char *) = nullptr;
  void *user = nullptr;
  std::string id;

  Frame frame;                 // the one being played
  std::vector<float> initial;  // what its values are at the start
  bool overflowed = false;     // some of its events did not fit
  // The time that exclusive timers have already accounted for.
  std::int64_t claimed_ns = 0;

  std::unordered_map<std::string, std::size_t> indexes;
  // Never resized, as the pipeline reads it.
  std::vector<std::string> descriptions = std::vector<std::string>(kMaxBatchStats);
  std::size_t stat_bytes = 0;
  std::vector<std::string> names;  // of the stats, for their timers' scopes

  ScopeRing scopes;
  std::unique_ptr<Pipeline> pipeline;
};

namespace {

constexpr std::size_t kDefaultBufferBytes = std::size_t{32} << 20;
constexpr double kMaxFrameMs = 24 * 3600e3;
constexpr std::size_t kMaxScopeBudget = std::size_t{16} << 20;

std::string lower_case(std::string text) {
  for (char &c : text) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return text;
}

const char *registration_problem(const telemd_recorder &r, const std::string &key, std::string_view better,
                                 std::size_t bytes) {
  if (key.empty()) {
    return "it has no name";
  }
  if (key == "frame_ms") {
    return "frame times go to telemd_end_frame";
  }
  if (!better.empty() && better != "lower" && better != "higher") {
    return R"(better is "lower", "higher" or NULL)";
  }
  if (r.initial.size() == kMaxBatchStats || r.stat_bytes + bytes > kMaxStatBytes) {
    return "a batch has no room for more stats; keep ids out of stat names";
  }
  return nullptr;
}

bool has_room(telemd_recorder &r, std::size_t bytes) {
  r.overflowed = r.overflowed || bytes > kMaxFrameEventBytes - r.frame.events.size();
  return !r.overflowed;
}

void append_text(telemd_recorder &r, const char *text, std::size_t limit) {
  const std::string_view clipped = view(text, limit);
  if (has_room(r, sizeof(TextLength) + clipped.size())) {
    append_number(r.frame.events, static_cast<TextLength>(clipped.size()));
    r.frame.events.append(clipped);
  }
}

// Returns a number past the last stat's for a zeroed stat, or one of another recorder.
std::size_t index_of(const telemd_recorder &r, telemd_stat stat) {
  return (reinterpret_cast<std::uintptr_t>(stat.value) - reinterpret_cast<std::uintptr_t>(r.frame.values.data())) /
         sizeof(float);
}

// A frame runs from the end of the one before. The first has none, so its own time says when it began.
void place_on_scope_clock(telemd_recorder &r) {
  Frame &frame = r.frame;
  const std::int64_t now = r.scopes.clock().ns();
  const double longest_ms = frame.number == 0 ? frame.ms : kMaxFrameMs;
  frame.start_ns = (std::max)(frame.end_ns, now - static_cast<std::int64_t>(longest_ms * 1e6));
  frame.end_ns = now;
  frame.lane = r.scopes.lane_of_caller();
}

std::string_view or_play(std::string_view phase) { return phase.empty() ? "play" : phase; }

}  // namespace

telemd_recorder *telemd_open(const telemd_options *options) {
  if (options == nullptr) {
    return nullptr;
  }
  auto r = std::make_unique<telemd_recorder>();
  r->on_error = options->on_error;
  r->user = options->user;
  const telemd_options chosen = with_experiment(*options);
  const Run run(chosen.run);
  r->id = run.id;
  std::string error = run.error;
  Transport transport = error.empty() ? make_transport(chosen, run.subject, error) : nullptr;
  if (transport) {
    r->pipeline = std::make_unique<Pipeline>(
        Pipeline::Options{run.message, r->descriptions, r->scopes, std::move(transport),
                          [self = r.get()](const std::string &message) { self->report(message); },
                          options->buffer_bytes != 0 ? options->buffer_bytes : kDefaultBufferBytes});
    if (r->pipeline->start()) {
      return r.release();
    }
    error = "the system would not start a thread";
  }
  r->report(error);
  return nullptr;
}

uint64_t telemd_close(telemd_recorder *recorder, uint32_t wait_ms) {
  if (recorder == nullptr) {
    return 0;
  }
  const std::unique_ptr<telemd_recorder> r(recorder);
  r->pipeline->finish(r->frame.number, r->frame.start_ms, wait_ms);
  return r->pipeline->dropped();
}

const char *telemd_run_id(const telemd_recorder *recorder) { return recorder != nullptr ? recorder->id.c_str() : ""; }

uint64_t telemd_dropped(const telemd_recorder *recorder) {
  return recorder != nullptr ? recorder->pipeline->dropped() : 0;
}

telemd_stat telemd_register(telemd_recorder *recorder, const char *name) {
  return telemd_declare(recorder, name, nullptr, nullptr, nullptr);
}

telemd_stat telemd_register_counter(telemd_recorder *recorder, const char *name) {
  const telemd_stat stat = telemd_register(recorder, name);
  if (stat.value != nullptr) {
    recorder->initial[index_of(*recorder, stat)] = 0;
    telemd_add(stat, 0);
  }
  return stat;
}

telemd_stat telemd_declare(telemd_recorder *recorder, const char *name, const char *unit, const char *better,
                           const char *parent) {
  if (recorder == nullptr) {
    return {};
  }
  telemd_recorder &r = *recorder;
  const std::string spelled = valid_utf8(view(name, kMaxNameBytes));
  const std::string key = lower_case(spelled);
  if (r.indexes.count(key) == 0) {
    std::string description;
    put_text(description, 1, spelled);
    put_text(description, 3, view(unit, kMaxNameBytes));
    put_text(description, 4, view(better, kMaxNameBytes));
    put_text(description, 5, view(parent, kMaxNameBytes));
    const std::size_t bytes = description.size() + Batcher::kStatOverhead;
    if (const char *problem = registration_problem(r, key, view(better, kMaxNameBytes), bytes)) {
      r.report("stat \"" + spelled + "\" is not recorded: " + problem);
      return {};
    }
    if (key == RunQueueMeter::kStat) {
      r.pipeline->stop_run_queue();
    }
    r.indexes[key] = r.initial.size();
    r.descriptions[r.initial.size()] = std::move(description);
    r.stat_bytes += bytes;
    r.names.push_back(spelled);
    r.initial.push_back(absent());
    r.frame.values.push_back(absent());  // within its reserve, so handles stay valid
  }
  const bool exclusive = key.rfind("cpu/", 0) == 0 || key.rfind("render/", 0) == 0;
  return {&r.frame.values[r.indexes[key]], exclusive ? 1 : 0};
}

telemd_timer telemd_timer_begin(telemd_recorder *recorder, telemd_stat stat) {
  if (recorder == nullptr) {
    return {};
  }
  return {stat, recorder->scopes.clock().ns(), recorder->claimed_ns};
}

void telemd_timer_end(telemd_recorder *recorder, const telemd_timer *timer) {
  if (recorder == nullptr) {
    return;
  }
  const Clock &clock = recorder->scopes.clock();
  const std::int64_t ticks = clock.ticks();
  std::int64_t ns = (std::max)(clock.to_ns(ticks) - timer->started_ns, std::int64_t{0});
  if (timer->stat.exclusive != 0) {
    ns -= recorder->claimed_ns - timer->claimed_ns;
    recorder->claimed_ns += ns;
  }
  telemd_add(timer->stat, static_cast<float>(ns) / 1e6F);
  if (const std::size_t index = index_of(*recorder, timer->stat); index < recorder->names.size()) {
    recorder->scopes.add_timer(recorder->names[index], timer->started_ns, ticks);
  }
}

void telemd_scope_begin_sized(telemd_recorder *recorder, const char *name, size_t name_size, const char *subject,
                              size_t subject_size) {
  if (recorder != nullptr) {
    recorder->scopes.begin({name, name_size}, {subject, subject_size});
  }
}

void telemd_scope_end(telemd_recorder *recorder) {
  if (recorder != nullptr) {
    recorder->scopes.end();
  }
}

void telemd_name_thread(telemd_recorder *recorder, const char *name) {
  if (recorder != nullptr) {
    recorder->scopes.name_thread(view(name, kMaxNameBytes));
  }
}

void telemd_leave_thread(telemd_recorder *recorder) {
  if (recorder != nullptr) {
    recorder->scopes.leave_thread();
  }
}

void telemd_set_scope_budget(telemd_recorder *recorder, size_t bytes_per_second) {
  if (recorder != nullptr) {
    recorder->pipeline->set_scope_budget((std::min)(bytes_per_second, kMaxScopeBudget));
  }
}

uint64_t telemd_dropped_scopes(const telemd_recorder *recorder) {
  return recorder != nullptr ? recorder->scopes.lost() : 0;
}

void telemd_event(telemd_recorder *recorder, const char *kind, const char *name, uint64_t entity,
                  const telemd_pair *attrs, size_t attr_count) {
  if (recorder == nullptr) {
    return;
  }
  telemd_recorder &r = *recorder;
  const auto count = static_cast<std::uint8_t>(attrs == nullptr ? 0 : (std::min)(attr_count, kMaxAttrs));
  if (has_room(r, sizeof entity + sizeof count)) {
    append_number(r.frame.events, entity);
    append_number(r.frame.events, count);
  }
  append_text(r, kind, kMaxNameBytes);
  append_text(r, name, kMaxNameBytes);
  for (std::size_t i = 0; i < count; ++i) {
    append_text(r, attrs[i].key, kMaxNameBytes);
    append_text(r, attrs[i].value, kMaxTextBytes);
  }
  if (const std::string_view what = view(kind, kMaxNameBytes); what == "zone") {
    r.frame.zone = view(name, kMaxNameBytes);
  } else if (what == "phase") {
    r.frame.phase = view(name, kMaxNameBytes);
  }
}

void telemd_set_zone(telemd_recorder *recorder, const char *zone) {
  if (recorder != nullptr && view(zone, kMaxNameBytes) != recorder->frame.zone) {
    telemd_event(recorder, "zone", zone, 0, nullptr, 0);
  }
}

void telemd_set_phase(telemd_recorder *recorder, const char *phase) {
  const std::string_view next = or_play(view(phase, kMaxNameBytes));
  if (recorder != nullptr && next != or_play(recorder->frame.phase)) {
    telemd_event(recorder, "phase", next == "play" ? "play" : phase, 0, nullptr, 0);
  }
}

void telemd_end_frame(telemd_recorder *recorder, float ms) {
  if (recorder == nullptr) {
    return;
  }
  Frame &frame = recorder->frame;
  const bool timed = is_within(ms, kMaxFrameMs);
  frame.ms = timed ? ms : 0;
  place_on_scope_clock(*recorder);
  if (timed && !recorder->overflowed) {
    recorder->pipeline->push(frame);
  } else {
    recorder->pipeline->drop(1);
  }
  frame.start_ms += frame.ms;
  ++frame.number;
  std::copy(recorder->initial.begin(), recorder->initial.end(), frame.values.begin());
  frame.events.clear();
  recorder->overflowed = false;
}
