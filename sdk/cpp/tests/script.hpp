// What the scripts share.
#pragma once

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>

#include "telemd/telemd.hpp"

constexpr std::uint32_t kPatientMs = 60000;

inline thread_local std::uint64_t allocations = 0;
inline std::atomic<int> attempts{0};
inline std::atomic<bool> up{true};
constexpr const char *kLastZone = "the last zone";
inline std::atomic<bool> last_zone_arrived{false};

inline void count(const char *what, std::uint64_t n) { std::printf("%s %s\n", what, std::to_string(n).c_str()); }

inline int accept(void *, const void *body, std::size_t size) {
  if (!up) {
    return 503;
  }
  const std::string_view bytes(static_cast<const char *>(body), size);
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex.push_back("0123456789abcdef"[byte >> 4]);
    hex.push_back("0123456789abcdef"[byte & 15]);
  }
  std::printf("batch %s\n", hex.c_str());
  ++attempts;
  last_zone_arrived = last_zone_arrived || bytes.find(kLastZone) != std::string_view::npos;
  return 202;
}

inline telemd::Options options() {
  telemd::Options options{};
  options.run.id = "r-1";
  options.run.game = "keep";
  options.post = accept;
  options.on_error = [](void *, const char *message) { std::printf("error %s\n", message); };
  return options;
}

inline void end_frames(telemd::Recorder &recorder, std::initializer_list<float> frames) {
  for (const float ms : frames) {
    recorder.end_frame(ms);
  }
}

template <typename Condition>
void wait_until(Condition done) {
  while (!done()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

// Plays the script of scope_scripts.cpp that has this name, if there is one.
bool play_scope_script(std::string_view name);
