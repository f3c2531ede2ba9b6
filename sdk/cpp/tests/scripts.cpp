// Plays the named script, and prints what happened for the Go tests to judge: a line for each
// accepted batch (in hexadecimal), each error, and each count.
#include <sched.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "script.hpp"

extern "C" void play_from_c(telemd_recorder *recorder);

namespace {

void every_field() {
  const telemd_pair label{"team", "ai"};
  const telemd_pair setting{"r.ViewDistanceScale", "0.6"};
  telemd::Options given = options();
  given.run = {"r-1",  "keep",    "cl-1",   1772413800, "main", "9be1c07", "Test", "nightly",
               "deck", "deck-07", "zen",    "vangogh",  "mesa", "linux",   "tour", "low",
               30,     "friday",  "server", &label,     1,      &setting,  1};
  telemd_recorder *recorder = telemd_open(&given);
  play_from_c(recorder);
  count("dropped", telemd_close(recorder, kPatientMs));
}

void gaps() {
  telemd::Recorder recorder(options());
  end_frames(recorder, {10, -1, NAN, INFINITY, 10});
  for (const int events : {30000, 60000}) {  // too many for a batch, then for the frame's own buffer
    for (int i = 0; i < events; ++i) {
      recorder.event(events == 30000 ? "spawn" : "", nullptr, 1);
    }
    recorder.end_frame(10);
  }
  count("dropped", recorder.close(kPatientMs));
}

void extremes() {
  telemd::Recorder recorder(options());
  std::string euros;
  for (int i = 0; i < 2000; ++i) {
    euros += "\xe2\x82\xac";
  }
  recorder.set_zone(euros.c_str());
  recorder.event(nullptr, "\xff\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe0\x80\x80 \xf0\x9f\x8e\xae", 0,
                 {{euros.c_str(), euros.c_str()}, {}});
  std::array<telemd::Stat, 1100> stats;
  for (std::size_t i = 0; i < stats.size(); ++i) {
    stats[i] = recorder.stat((std::to_string(i) + euros).c_str());
  }
  for (int frame = 0; frame < 300; ++frame) {
    for (const telemd::Stat &stat : stats) {
      stat.set(static_cast<float>(frame));
    }
    recorder.end_frame(1);
  }
  count("dropped", recorder.close(kPatientMs));
}

void retries() {
  telemd::Options given = options();
  given.post = [](void *user, const void *body, std::size_t size) {
    static std::size_t call = 0;
    constexpr std::array<int, 7> kAnswers{0, 503, 503, 401, 202, 400, 202};
    const int status = kAnswers.at(call++);
    return status == 202 ? accept(user, body, size) : status;
  };
  telemd::Recorder recorder(given);
  end_frames(recorder, {1000, 500, 500, 5});
  wait_until([] { return attempts > 0; });
  count("dropped", recorder.close(kPatientMs));
}

void daemon_away() {
  up = false;
  telemd::Recorder recorder(options());
  const telemd::Stat cost = recorder.stat("cpu/enemy");
  const std::uint64_t before = allocations;
  for (int i = 0; i < 20000; ++i) {
    const telemd::ScopedTimer timer(cost);
    const telemd::Scope scope(recorder, "a scope whose name is too long for a small string", "Goblin");
    recorder.set_zone(i % 2 == 0 ? "a zone whose name is too long for a small string" : "crypt");
    recorder.event("tier", "enemy", 88, {{"from", "low"}, {"to", "full"}});
    recorder.end_frame(16);
  }
  count("allocations", allocations - before);
  count("dropped", recorder.close(50));
}

void hang() {
  telemd::Recorder recorder(options());
  end_frames(recorder, {10, 10});
  wait_until([] { return attempts > 0; });
  count("dropped", recorder.close(kPatientMs));
}

void timers() {
  telemd::Recorder recorder(options());
  {
    const telemd::ScopedTimer game(recorder.stat("game_ms"));
    const telemd::ScopedTimer outer(recorder.stat("cpu/world"));
    const telemd::ScopedTimer inner(recorder.stat("cpu/enemy"));
    const telemd::ScopedTimer tier(recorder.stat("tier_ms/enemy/full"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  recorder.end_frame(30);
  count("dropped", recorder.close(kPatientMs));
}

std::uint64_t own_wait_us() {
  std::uint64_t running_ns = 0;
  std::uint64_t waited_ns = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waited_ns;
  return waited_ns / 1000;
}

// Plays frames of about 5 ms of busy work, with their real times.
void spin_frames(telemd::Recorder &recorder, int frames) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  for (int i = 0; i < frames; ++i) {
    Clock::time_point now = start;
    while (now - start < std::chrono::milliseconds(5)) {
      now = Clock::now();
    }
    recorder.end_frame(std::chrono::duration<float, std::milli>(now - start).count());
    start = now;
  }
}

// Ends a frame long enough to cut a batch, and waits for the batch.
void catch_up(telemd::Recorder &recorder) {
  const int before = attempts;
  recorder.end_frame(1000);
  wait_until([&] { return attempts > before; });
}

// The game's thread shares one CPU with a busy thread. It is not the thread that opened the recorder.
void contended() {
  telemd::Recorder recorder(options());
  catch_up(recorder);
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const std::uint64_t earliest = own_wait_us();
    catch_up(recorder);
    const std::uint64_t from = own_wait_us();
    std::atomic<bool> done{false};
    std::thread rival([&] {
      while (!done) {
      }
    });
    spin_frames(recorder, 40);
    done = true;
    rival.join();
    count("least_us", own_wait_us() - from);
    recorder.end_frame(60000);  // has room for any wait that is left
    count("dropped", recorder.close(kPatientMs));
    count("most_us", own_wait_us() - earliest);
  }).join();
}

// The game takes the stat over in the middle of a batch, and sets it once.
void own_run_queue() {
  telemd::Recorder recorder(options());
  catch_up(recorder);
  spin_frames(recorder, 3);
  recorder.stat("Sched/Run_Queue").set(7);
  catch_up(recorder);
  catch_up(recorder);
  count("dropped", recorder.close(kPatientMs));
}

void misuse() {
  std::array<telemd::Options, 6> given{options(), options(), options(), options(), options(), options()};
  given[0].run.game = "my game";
  given[1].run.id = "a.b";
  given[2].run.build_time = 1772413800000;
  given[3].run.target_fps = NAN;
  given[4].post = nullptr;
  given[5].post = nullptr;
  given[5].nats_url = "http://127.0.0.1:1";
  for (const telemd::Options &each : given) {
    telemd::Recorder closed(each);
    const telemd::ScopedTimer timer(closed.counter("cpu/enemy"));
    const telemd::Scope scope(closed, "Tick");
    closed.name_thread("main");
    closed.leave_thread();
    closed.set_scope_budget(closed.dropped_scopes());
    closed.set_zone("crypt");
    closed.event("marker", closed.run_id());
    closed.end_frame(10);
  }
  telemd::Recorder recorder(options());
  recorder.stat(nullptr).set(1);
  recorder.counter("Frame_MS").add(1);
  recorder.declare("score", "", "bigger").set(1);
  count("dropped", recorder.close(kPatientMs));
}

}  // namespace

void *operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void *operator new(std::size_t size, const std::nothrow_t &) noexcept { return operator new(size); }
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, std::size_t) noexcept { std::free(memory); }

int main(int argc, char **argv) {
  const std::array<std::pair<std::string_view, void (*)()>, 10> scripts{{
      {"every_field", every_field},
      {"gaps", gaps},
      {"extremes", extremes},
      {"retries", retries},
      {"daemon_away", daemon_away},
      {"hang", hang},
      {"timers", timers},
      {"contended", contended},
      {"own_run_queue", own_run_queue},
      {"misuse", misuse},
  }};
  for (const auto &[name, script] : scripts) {
    if (argc == 2 && name == argv[1]) {
      script();
      return 0;
    }
  }
  return argc == 2 && play_scope_script(argv[1]) ? 0 : 2;
}
