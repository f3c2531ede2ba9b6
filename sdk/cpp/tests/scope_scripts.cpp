// The scripts about scopes. Most give made-up frame times, as those alone decide which frames are sent.
#include <array>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "script.hpp"

extern "C" void scopes_from_c(telemd_recorder *recorder);

namespace {

using Clock = std::chrono::steady_clock;
using telemd::Scope;

void spin(std::chrono::microseconds length) {
  for (const Clock::time_point end = Clock::now() + length; Clock::now() < end;) {
  }
}

void close(telemd::Recorder &recorder) {
  // When this frame arrives, every one before it has been counted.
  recorder.set_zone(kLastZone);
  recorder.end_frame(1000);
  wait_until([] { return last_zone_arrived.load(); });
  count("dropped_scopes", recorder.dropped_scopes());
  count("dropped", recorder.close(kPatientMs));
}

// Long enough that a first frame holds all that was recorded before it, and too short to cut a batch.
constexpr float kHitchMs = 900;

// Ends a first frame, which alone would be cut to its made-up time.
telemd::Recorder open_after_a_frame() {
  telemd::Recorder recorder(options());
  recorder.end_frame(0);
  return recorder;
}

void tree() {
  telemd::Recorder recorder = open_after_a_frame();
  recorder.name_thread("main");
  {
    const Scope tick(recorder, "Tick");
    const telemd::ScopedTimer timer(recorder.stat("cpu/Enemy"));
    const Scope think(recorder, "Think", std::string("a subject that is gone before its scope ends"));
    const Clock::time_point start = Clock::now();
    {
      const Scope sleep(recorder, "Sleep");
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    count("slept_us", static_cast<std::uint64_t>((Clock::now() - start) / std::chrono::microseconds(1)));
  }
  std::atomic<int> step{0};
  std::vector<std::thread> threads;
  for (const char *name : {"worker", "worker", "game", ""}) {
    const int before = step;
    threads.emplace_back([&, name] {
      recorder.name_thread(name);
      {
        const Scope job(recorder, "Job");
        ++step;
        wait_until([&] { return step < 0; });
      }
      recorder.leave_thread();
    });
    wait_until([&] { return step > before; });
  }
  recorder.end_frame(kHitchMs);
  step = -1;
  for (std::thread &thread : threads) {
    thread.join();
  }
  recorder.end_frame(10);
  close(recorder);
}

void from_c() {
  const telemd::Options given = options();
  telemd_recorder *recorder = telemd_open(&given);
  telemd_end_frame(recorder, 0);
  scopes_from_c(recorder);
  telemd_end_frame(recorder, kHitchMs);
  count("dropped", telemd_close(recorder, kPatientMs));
}

// Frames 100 and 188 are slow. The frame before 188 is the last of its batch.
void picking() {
  telemd::Recorder recorder(options());
  for (int frame = 0; frame < 1500; ++frame) {
    { const Scope tick(recorder, "Tick"); }
    recorder.end_frame(frame == 100 || frame == 188 ? 30 : 16);
  }
  count("dropped", recorder.close(kPatientMs));
}

// Ten minutes in which every other frame is a hitch, and frame 9001 is far worse.
void slow_stretch() {
  telemd::Recorder recorder(options());
  recorder.set_scope_budget(200);
  for (int frame = 0; frame < 10000; ++frame) {
    for (int i = 0; i < 5; ++i) {
      const Scope think(recorder, "Think");
    }
    recorder.end_frame(frame == 9001 ? 400 : frame % 2 == 0 ? 20 : 100);
  }
  close(recorder);
}

void no_budget() {
  telemd::Recorder recorder = open_after_a_frame();
  recorder.set_scope_budget(0);
  { const Scope tick(recorder, "Tick"); }
  recorder.end_frame(kHitchMs);
  close(recorder);
}

void recurse(telemd::Recorder &recorder, const telemd::Stat &stat, int depth) {
  if (depth > 0) {
    const Scope scope(recorder, "Recurse");
    const telemd::ScopedTimer timer(stat);
    recurse(recorder, stat, depth - 1);
  }
}

// Each frame is a hitch that passes another of the wire's limits.
void beyond_limits() {
  telemd::Recorder recorder = open_after_a_frame();
  recorder.set_scope_budget(SIZE_MAX);
  const auto hitch = [&](int scopes, auto record) {
    {
      const Scope stall(recorder, "Stall");
      for (int i = 0; i < scopes; ++i) {
        record(i);
      }
    }
    const int before = attempts;
    recorder.end_frame(1000);
    wait_until([&] { return attempts > before; });
  };
  const telemd::Stat stat = recorder.stat("cpu/deep");
  const std::string long_text(600, '\xe2');
  hitch(1, [&](int) { recurse(recorder, stat, 300); });
  hitch(9000, [&](int i) { const Scope scope(recorder, std::to_string(i)); });
  hitch(3000, [&](int i) { const Scope scope(recorder, long_text, std::to_string(i) + long_text); });
  hitch(200000, [&](int) { const Scope scope(recorder, "Tiny"); });
  close(recorder);
}

// More threads than there are lanes come and go, and record as fast as they can while frames end.
void crowd() {
  telemd::Recorder recorder = open_after_a_frame();
  std::atomic<std::uint64_t> allocated{0};
  for (int wave = 0; wave < 30; ++wave) {
    std::array<std::thread, 6> threads;
    for (std::thread &thread : threads) {
      thread = std::thread([&] {
        recorder.name_thread("worker");
        for (int i = 0; i < 100; ++i) {
          const Scope outer(recorder, "Outer", "a subject too long for a small string");
          const Scope inner(recorder, "Inner");
        }
        recorder.leave_thread();
        allocated += allocations;
      });
    }
    recorder.end_frame(wave % 2 == 0 ? 1 : 60);
    for (std::thread &thread : threads) {
      thread.join();
    }
  }
  count("allocations", allocated);
  close(recorder);
}

// Two threads of one name, whose scopes overlap, are both gone before the SDK's thread looks.
void namesakes() {
  telemd::Recorder recorder = open_after_a_frame();
  for (int pair = 0; pair < 20; ++pair) {
    const auto work = [&recorder](auto meanwhile) {
      std::thread([&] {
        recorder.name_thread("worker");
        {
          const Scope outer(recorder, "Outer");
          meanwhile();
        }
        recorder.leave_thread();
      }).join();
    };
    work([&] { work([] { spin(std::chrono::microseconds(1)); }); });
  }
  recorder.end_frame(kHitchMs);
  close(recorder);
}

// A game in real time. In one frame, a job of the worker that it waits for stalls three scopes deep.
void stall() {
  telemd::Recorder recorder(options());
  constexpr int kFrames = 120;
  constexpr int kStalledFrame = 90;
  std::mutex mutex;
  std::condition_variable changed;
  int asked = -1;
  int done = -1;
  const auto wait_for = [&](const int &counter, int frame) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return counter == frame; });
  };
  const auto announce = [&](int &counter, int frame) {
    const std::lock_guard lock(mutex);
    counter = frame;
    changed.notify_all();
  };
  std::thread worker([&] {
    recorder.name_thread("worker");
    for (int frame = 0; frame < kFrames; ++frame) {
      wait_for(asked, frame);
      {
        const Scope job(recorder, "Jobs::Run");
        const Scope update(recorder, "Nav::Update");
        const Scope rebuild(recorder, "Nav::RebuildTile", frame == kStalledFrame ? "crypt_3_7" : "stairs_0_1");
        std::this_thread::sleep_for(std::chrono::milliseconds(frame == kStalledFrame ? 1500 : 2));
      }
      announce(done, frame);
    }
  });
  Clock::time_point start = Clock::now();
  for (int frame = 0; frame < kFrames; ++frame) {
    {
      const Scope tick(recorder, "World::Tick");
      announce(asked, frame);
      {
        const Scope physics(recorder, "Physics::Step");
        spin(std::chrono::microseconds(500));
      }
      const Scope wait(recorder, "Jobs::WaitForAll");
      wait_for(done, frame);
    }
    std::this_thread::sleep_until(start + std::chrono::milliseconds(25));
    const Clock::time_point now = Clock::now();
    recorder.end_frame(std::chrono::duration<float, std::milli>(now - start).count());
    start = now;
  }
  worker.join();
  count("dropped", recorder.close(kPatientMs));
}

}  // namespace

bool play_scope_script(std::string_view name) {
  const std::array<std::pair<std::string_view, void (*)()>, 9> scripts{{
      {"scope_tree", tree},
      {"scopes_from_c", from_c},
      {"scope_picking", picking},
      {"scope_slow_stretch", slow_stretch},
      {"scope_no_budget", no_budget},
      {"scopes_beyond_limits", beyond_limits},
      {"scope_crowd", crowd},
      {"scope_namesakes", namesakes},
      {"scope_stall", stall},
  }};
  for (const auto &[each, script] : scripts) {
    if (name == each) {
      script();
      return true;
    }
  }
  return false;
}
