// A very small game: a player walks down a corridor of enemies, who sleep when it is far away.
//
//   telemd_example nats://127.0.0.1:4222 [SECONDS]
//
// It plays for 30 seconds, or until interrupted. TELEMD_TOKEN and TELEMD_CA are read if they are set.
#include <array>
#include <atomic>
#include <chrono>
#include <cinttypes>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "telemd/telemd.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<float, std::milli>;

constexpr float kCorridor = 20000;
constexpr float kSleepBeyond = 7000;
constexpr float kWakeWithin = 5500;
constexpr float kUnitsPerMs = 0.8F;
constexpr auto kFrameBudget = std::chrono::microseconds(16667);

std::atomic<bool> interrupted{false};

class Enemies {
 public:
  // Stats are registered once, and set by handle from then on.
  explicit Enemies(telemd::Recorder &recorder)
      : recorder_(recorder),
        cost_(recorder.stat("cpu/enemy")),
        awake_(recorder.counter("tier/enemy/full")),
        asleep_(recorder.counter("tier/enemy/hibernated")),
        sleeps_(recorder.counter("sleeps/enemy")),
        wakes_(recorder.counter("wakes/enemy")) {}

  void update(float player) {
    const telemd::ScopedTimer timer(cost_);
    for (std::size_t i = 0; i < sleeping_.size(); ++i) {
      const float distance = std::abs(kCorridor * static_cast<float>(i) / kCount - player);
      if (sleeping_[i] ? distance < kWakeWithin : distance > kSleepBeyond) {
        change_tier(i);
      }
      (sleeping_[i] ? asleep_ : awake_).add(1);
    }
  }

 private:
  static constexpr int kCount = 40;

  static const char *tier(bool sleeping) { return sleeping ? "hibernated" : "full"; }

  void change_tier(std::size_t i) {
    sleeping_[i] = !sleeping_[i];
    const telemd::Scope scope(recorder_, "Enemies::ChangeTier", tier(sleeping_[i]));
    (sleeping_[i] ? sleeps_ : wakes_).add(1);
    recorder_.event(
        "tier", "enemy", i + 1,
        {{"from", tier(!sleeping_[i])}, {"to", tier(sleeping_[i])}, {"reason", "distance"}, {"state", "idle"}});
  }

  telemd::Recorder &recorder_;
  telemd::Stat cost_, awake_, asleep_, sleeps_, wakes_;
  std::array<bool, kCount> sleeping_{};
};

std::uint64_t play(telemd::Recorder &recorder, float seconds) {
  Enemies enemies(recorder);
  const telemd::Stat game_ms = recorder.stat("game_ms");
  const telemd::Stat position = recorder.stat("pos/x");

  std::uint64_t frames = 0;
  auto frame_start = Clock::now();
  for (float played_ms = 0; played_ms < seconds * 1000 && !interrupted; ++frames) {
    const float player = kCorridor - std::abs(std::fmod(played_ms * kUnitsPerMs, 2 * kCorridor) - kCorridor);
    recorder.set_phase(played_ms < 500 ? "loading" : "play");
    recorder.set_zone(player < kCorridor / 2 ? "stairs" : "crypt");
    position.set(player);
    {
      const telemd::ScopedTimer timer(game_ms);
      enemies.update(player);
    }
    {
      const telemd::Scope scope(recorder, "WaitForNextFrame");
      std::this_thread::sleep_until(frame_start + kFrameBudget);
    }

    const auto now = Clock::now();
    const float frame_ms = Milliseconds(now - frame_start).count();
    recorder.end_frame(frame_ms);
    played_ms += frame_ms;
    frame_start = now;
  }
  return frames;
}

}  // namespace

int main(int argc, char **argv) {
  if (argc < 2) {
    std::fputs("usage: telemd_example NATS_URL [SECONDS]\n", stderr);
    return 2;
  }
  const std::array<telemd_pair, 1> settings{{{"enemy.tiers", "full,hibernated"}}};
  telemd::Options options{};
  options.run.game = "corridor";
  options.run.build = "example";
  options.run.device = "pc";
  options.run.target_fps = 60;
  options.run.settings = settings.data();
  options.run.setting_count = settings.size();
  options.nats_url = argv[1];
  options.token = std::getenv("TELEMD_TOKEN");
  options.ca_file = std::getenv("TELEMD_CA");
  options.on_error = [](void *, const char *message) { std::fprintf(stderr, "telemd: %s\n", message); };

  telemd::Recorder recorder(options);
  if (!recorder.is_open()) {
    return 2;
  }
  std::signal(SIGINT, [](int) { interrupted = true; });
  const std::string id = recorder.run_id();
  const std::uint64_t frames = play(recorder, argc > 2 ? std::strtof(argv[2], nullptr) : 30);
  const std::uint64_t dropped = recorder.close(20000);
  std::printf("run %s played %" PRIu64 " frames and dropped %" PRIu64 "\n", id.c_str(), frames, dropped);
  return dropped == 0 ? 0 : 1;
}
