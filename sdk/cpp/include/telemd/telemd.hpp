// The C++ face of telemd.h, which says what each call does.
#ifndef TELEMD_TELEMD_HPP
#define TELEMD_TELEMD_HPP

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "telemd.h"

namespace telemd {

using Options = telemd_options;

// Stat is a handle, valid until its Recorder is closed. The default one records nothing.
class Stat {
 public:
  Stat() = default;

  void set(float value) const { telemd_set(handle_, value); }
  void add(float value) const { telemd_add(handle_, value); }

 private:
  friend class Recorder;
  friend class ScopedTimer;
  Stat(telemd_recorder *recorder, telemd_stat handle) : recorder_(recorder), handle_(handle) {}

  telemd_recorder *recorder_ = nullptr;
  telemd_stat handle_{};
};

// ScopedTimer adds the milliseconds of its own life to a stat, and is a scope of that stat's name.
class ScopedTimer {
 public:
  [[nodiscard]] explicit ScopedTimer(const Stat &stat)
      : recorder_(stat.recorder_), timer_(telemd_timer_begin(recorder_, stat.handle_)) {}
  ~ScopedTimer() { telemd_timer_end(recorder_, &timer_); }
  ScopedTimer(const ScopedTimer &) = delete;
  ScopedTimer &operator=(const ScopedTimer &) = delete;

 private:
  telemd_recorder *recorder_;
  telemd_timer timer_;
};

// Recorder records one run. One that is not open ignores every call.
class Recorder {
 public:
  static constexpr std::uint32_t kDefaultWaitMs = 3000;

  Recorder() = default;
  explicit Recorder(const Options &options) : recorder_(telemd_open(&options)) {}
  ~Recorder() { close(); }
  Recorder(Recorder &&other) noexcept : recorder_(std::exchange(other.recorder_, nullptr)) {}
  Recorder &operator=(Recorder &&other) noexcept {
    if (this != &other) {
      close();
      recorder_ = std::exchange(other.recorder_, nullptr);
    }
    return *this;
  }

  [[nodiscard]] bool is_open() const { return recorder_ != nullptr; }
  [[nodiscard]] const char *run_id() const { return telemd_run_id(recorder_); }
  [[nodiscard]] std::uint64_t dropped() const { return telemd_dropped(recorder_); }
  [[nodiscard]] std::uint64_t dropped_scopes() const { return telemd_dropped_scopes(recorder_); }

  Stat stat(const char *name) { return {recorder_, telemd_register(recorder_, name)}; }
  Stat counter(const char *name) { return {recorder_, telemd_register_counter(recorder_, name)}; }
  Stat declare(const char *name, const char *unit, const char *better, const char *parent = nullptr) {
    return {recorder_, telemd_declare(recorder_, name, unit, better, parent)};
  }

  void event(const char *kind, const char *name, std::uint64_t entity = 0,
             std::initializer_list<telemd_pair> attrs = {}) {
    telemd_event(recorder_, kind, name, entity, attrs.begin(), attrs.size());
  }
  void set_zone(const char *zone) { telemd_set_zone(recorder_, zone); }
  void set_phase(const char *phase) { telemd_set_phase(recorder_, phase); }
  void end_frame(float ms) { telemd_end_frame(recorder_, ms); }

  void name_thread(const char *name) { telemd_name_thread(recorder_, name); }
  void leave_thread() { telemd_leave_thread(recorder_); }
  void set_scope_budget(std::size_t bytes_per_second) { telemd_set_scope_budget(recorder_, bytes_per_second); }

  // Returns how many of the run's frames were dropped.
  std::uint64_t close(std::uint32_t wait_ms = kDefaultWaitMs) {
    return telemd_close(std::exchange(recorder_, nullptr), wait_ms);
  }

 private:
  friend class Scope;

  telemd_recorder *recorder_ = nullptr;
};

// Scope records its own life, on whichever thread it is made.
class Scope {
 public:
  [[nodiscard]] Scope(const Recorder &recorder, const char *name, const char *subject = nullptr)
      : recorder_(recorder.recorder_) {
    telemd_scope_begin(recorder_, name, subject);
  }
  [[nodiscard]] Scope(const Recorder &recorder, std::string_view name, std::string_view subject = {})
      : recorder_(recorder.recorder_) {
    telemd_scope_begin_sized(recorder_, name.data(), name.size(), subject.data(), subject.size());
  }
  ~Scope() { telemd_scope_end(recorder_); }
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;

 private:
  telemd_recorder *recorder_;
};

}  // namespace telemd

#endif
