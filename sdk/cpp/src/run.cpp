#include "run.hpp"

#include <chrono>
#include <random>

#include "limits.hpp"
#include "platform.hpp"
#include "wire.hpp"

namespace telemd::detail {
namespace {

constexpr std::size_t kMaxIdBytes = 64;
constexpr std::size_t kMaxMapEntries = 4096;
constexpr double kMaxTargetFps = 100000;
constexpr std::int64_t kYear2200 = 7258118400;
constexpr std::int64_t kNsPerSecond = 1000000000;

bool is_id(std::string_view id) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !id.empty() && id.size() <= kMaxIdBytes && id.find_first_not_of(kAllowed) == std::string_view::npos;
}

std::string random_id() {
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuv";
  std::random_device device;
  // Some toolchains' random_device gives the same numbers in every process.
  auto clock = static_cast<std::uint64_t>(now_ns());
  std::string id = "r-";
  for (int i = 0; i < 16; ++i, clock /= kDigits.size()) {
    id.push_back(kDigits[(device() + clock) % kDigits.size()]);
  }
  return id;
}

std::string objection(const telemd_run &run, std::string_view id) {
  if (!is_id(view(run.game, kMaxNameBytes))) {
    return "run.game needs 1 to 64 letters, digits, _ or -";
  }
  if (!is_id(id)) {
    return "run.id needs 1 to 64 letters, digits, _ or -, or NULL for a random one";
  }
  if (!is_within(run.target_fps, kMaxTargetFps)) {
    return "run.target_fps is frames a second, from 0 (unset) to 100000";
  }
  if (run.build_time < 0 || run.build_time >= kYear2200) {
    return "run.build_time is in seconds since 1970, not milliseconds";
  }
  if (run.label_count > kMaxMapEntries || run.setting_count > kMaxMapEntries) {
    return "a run has at most 4096 labels and 4096 settings";
  }
  return "";
}

void put_name(std::string &out, int field, const char *text) { put_text(out, field, view(text, kMaxNameBytes)); }

void put_time(std::string &out, int field, std::int64_t seconds, std::int64_t nanos) {
  std::string time;
  put_uint(time, 1, static_cast<std::uint64_t>(seconds));
  put_uint(time, 2, static_cast<std::uint64_t>(nanos));
  put_bytes(out, field, time);
}

void put_map(std::string &out, int field, const telemd_pair *pairs, std::size_t count) {
  for (std::size_t i = 0; pairs != nullptr && i < count; ++i) {
    put_map_entry(out, field, view(pairs[i].key, kMaxNameBytes), view(pairs[i].value, kMaxTextBytes));
  }
}

std::string encode(const telemd_run &run, std::string_view id) {
  std::string hardware;
  put_name(hardware, 1, run.cpu);
  put_name(hardware, 2, run.gpu);
  put_name(hardware, 3, run.driver);
  put_name(hardware, 4, run.os);
  const auto now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();

  std::string out;
  put_text(out, 1, id);
  put_name(out, 2, run.game);
  put_name(out, 3, run.build);
  put_time(out, 4, run.build_time, 0);
  put_name(out, 5, run.branch);
  put_name(out, 6, run.commit);
  put_name(out, 7, run.build_config);
  put_name(out, 8, run.kind);
  put_name(out, 9, run.device);
  put_name(out, 10, run.machine);
  put_bytes(out, 11, hardware);
  put_name(out, 12, run.scenario);
  put_name(out, 13, run.config);
  put_double(out, 14, run.target_fps);
  put_time(out, 15, now / kNsPerSecond, now % kNsPerSecond);
  put_name(out, 16, run.match);
  put_name(out, 17, run.role);
  put_name(out, 18, "sdk");
  put_map(out, 19, run.labels, run.label_count);
  put_map(out, 20, run.settings, run.setting_count);
  return out;
}

}  // namespace

Run::Run(const telemd_run &run) : id(view(run.id, kMaxNameBytes)) {
  if (id.empty()) {
    id = random_id();
  }
  error = objection(run, id);
  if (!error.empty()) {
    return;
  }
  subject = std::string("telemd.v1.") + run.game + "." + id;
  message = encode(run, id);
  if (message.size() > kMaxRunBytes) {
    error = "the run takes over a quarter of every batch; send fewer labels and settings";
  }
}

}  // namespace telemd::detail
