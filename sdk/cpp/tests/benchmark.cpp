// Prints what recording costs the game's thread, beside plain stores to an array in the same run.
// Time is the thread's own CPU time, and covers ending each frame as well as setting its values.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

#include "telemd/telemd.hpp"

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#endif

#ifdef __x86_64__
#include <x86intrin.h>
#endif

namespace {

constexpr int kBursts = 100;
// A burst of this many values fits the queue, so that no frame takes the cheaper path of being dropped.
constexpr std::size_t kValuesPerBurst = 40000;

double thread_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

template <typename Frame>
double ns_each(std::size_t per_frame, Frame frame) {
  const std::size_t frames = kValuesPerBurst / per_frame;
  double spent = 0;
  for (int burst = 0; burst < kBursts; ++burst) {
    const double start = thread_ns();
    for (std::size_t i = 0; i < frames; ++i) {
      frame(static_cast<float>(i));
    }
    spent += thread_ns() - start;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return spent / static_cast<double>(kBursts * frames * per_frame);
}

telemd::Recorder open() {
  telemd::Options options{};
  options.run.game = "benchmark";
  options.post = [](void *, const void *, std::size_t) { return 202; };
  return telemd::Recorder(options);
}

void values(std::size_t count) {
  telemd::Recorder recorder = open();
  std::vector<telemd::Stat> stats(count);
  for (std::size_t i = 0; i < count; ++i) {
    stats[i] = recorder.stat(("cpu/" + std::to_string(i)).c_str());
  }
  std::vector<float> plain(count);
  const double stored = ns_each(count, [&](float value) {
    for (volatile float &slot : plain) {
      slot = value;
    }
  });
  const double set = ns_each(count, [&](float value) {
    for (const telemd::Stat &stat : stats) {
      stat.set(value);
    }
    recorder.end_frame(16);
  });
  std::printf("%4zu stats: %.2f ns a value, %.1f times a plain store; %" PRIu64 " frames dropped\n", count, set,
              set / stored, recorder.close());
}

void events() {
  constexpr std::size_t kPerFrame = 100;
  telemd::Recorder recorder = open();
  constexpr std::size_t kValuesPerEvent = 10;
  const double event = kValuesPerEvent * ns_each(kPerFrame, [&](float) {
                         for (std::size_t i = 0; i < kPerFrame / kValuesPerEvent; ++i) {
                           recorder.event("tier", "enemy", i, {{"from", "low"}, {"to", "hibernated"}});
                         }
                         recorder.end_frame(16);
                       });
  std::printf("%.0f ns a tier event; %" PRIu64 " frames dropped\n", event, recorder.close());
}

double frame_ns(bool run_queue) {
  constexpr std::size_t kStats = 64;
  telemd::Recorder recorder = open();
  if (!run_queue) {
    recorder.stat("sched/run_queue");
  }
  std::vector<telemd::Stat> stats(kStats);
  for (std::size_t i = 0; i < kStats; ++i) {
    stats[i] = recorder.stat(("cpu/" + std::to_string(i)).c_str());
  }
  return kStats * ns_each(kStats, [&](float value) {
           for (const telemd::Stat &stat : stats) {
             stat.set(value);
           }
           recorder.end_frame(16);
         });
}

void run_queue() {
  const double off = frame_ns(false);
  const double on = frame_ns(true);
  std::printf("%.0f ns a frame of 64 stats with sched/run_queue, %.2f times one without\n", on, on / off);
}

std::uint64_t bare_clock() {
#ifdef __x86_64__
  return __rdtsc();
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

// The rivals take turns, a frame each, so that all meet the same machine.
void scopes() {
  constexpr int kPerFrame = 2000;
  constexpr int kFrames = 300;
  struct Rival {
    const char *name;
    std::vector<double> ns{};
  };
  std::vector<Rival> rivals{{"two bare clock reads"}, {"a scope"},      {"a scope with a subject"},
                            {"a scoped timer"},       {"Tracy's zone"}, {"Tracy's zone with a text"}};
  const auto time = [&rivals](std::size_t rival, auto once) {
    const double start = thread_ns();
    for (int i = 0; i < kPerFrame; ++i) {
      once();
    }
    rivals[rival].ns.push_back((thread_ns() - start) / kPerFrame);
  };
  telemd::Recorder recorder = open();
  const telemd::Stat cost = recorder.stat("cpu/enemy");
  const std::string subject = "BP_Goblin_Archer";
  for (int frame = 0; frame < kFrames; ++frame) {
    time(0, [] {
      [[maybe_unused]] const volatile std::uint64_t start = bare_clock();
      [[maybe_unused]] const volatile std::uint64_t end = bare_clock();
    });
    time(1, [&] { const telemd::Scope scope(recorder, "Nav::RebuildTile"); });
    time(2, [&] { const telemd::Scope scope(recorder, "Nav::RebuildTile", subject); });
    time(3, [&] { const telemd::ScopedTimer timer(cost); });
#ifdef TRACY_ENABLE
    time(4, [] { ZoneScopedN("Nav::RebuildTile"); });
    time(5, [&] {
      ZoneScopedN("Nav::RebuildTile");
      ZoneText(subject.data(), subject.size());
    });
#endif
    recorder.end_frame(16);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  for (Rival &rival : rivals) {
    if (!rival.ns.empty()) {
      std::sort(rival.ns.begin(), rival.ns.end());
      const double median = rival.ns[kFrames / 2];
      std::printf("%5.1f ns, %.2f times: %s\n", median, median / rivals[0].ns[kFrames / 2], rival.name);
    }
  }
  std::printf("%" PRIu64 " scopes dropped\n", recorder.dropped_scopes());
}

}  // namespace

int main() {
  scopes();
  values(16);
  values(64);
  values(2000);
  events();
  run_queue();
}
