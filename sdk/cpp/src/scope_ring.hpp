// How scopes travel from any thread to the one that cuts batches.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "clock.hpp"
#include "limits.hpp"

namespace telemd::detail {

// ScopeRing is a fixed pool of blocks. Each thread has a lane, which is a chain of blocks that it
// alone writes, so that a busy thread gets the room which quiet ones leave. No writer waits or allocates.
class ScopeRing {
 public:
  static constexpr std::size_t kLanes = 128;
  static constexpr std::size_t kNoLane = kLanes;

  enum Kind : std::uint8_t { kBegin, kEnd, kTimer, kName, kLeave, kJump };

  // Record is what the reader gets. Its text is valid until the lane is read again.
  struct Record {
    Kind kind = kEnd;
    std::int64_t ns = 0;
    std::int64_t started_ns = 0;  // of a kTimer
    std::string_view name, subject;
  };

  ScopeRing();

  // These two handle only the usual case, which calls nothing, and leave the rest to a function of their own.
  // Text is cut at kMaxNameBytes.
  void begin(std::string_view name, std::string_view subject) {
    if (Lane *lane = lane_at_home()) {
      const Index at = lane->head.load(std::memory_order_acquire);
      if ((name.size() | subject.size()) < kMaxNameBytes && may_begin(*lane) &&
          has_room(*lane, at, words_to_begin(name, subject) + 1)) {
        put_begin(*lane, at, name, subject, clock_.counter_ticks());
        return;
      }
    }
    begin_anywhere(name, subject);
  }

  void end() {
    if (Lane *lane = lane_at_home()) {
      const Index at = lane->head.load(std::memory_order_acquire);
      if (lane->skipped == 0 && lane->depth != 0) {
        put_end(*lane, at, clock_.counter_ticks());
        return;
      }
    }
    end_anywhere();
  }

  // A timer is written whole as it ends, as games may abandon one, or end it on another thread.
  void add_timer(std::string_view name, std::int64_t started_ns, std::int64_t end_ticks);
  void name_thread(std::string_view name);
  void leave_thread();
  // The calling thread's lane, or kNoLane.
  [[nodiscard]] std::size_t lane_of_caller();

  // Takes a lane's next record, unless it is from after until_ns. One thread reads.
  bool read(std::size_t lane, std::int64_t until_ns, Record &record);

  void lose(std::uint64_t scopes) { lost_.fetch_add(scopes, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t lost() const { return lost_.load(std::memory_order_relaxed); }
  [[nodiscard]] const Clock &clock() const { return clock_; }

 private:
  using Word = std::uint64_t;
  using Index = std::uint32_t;

  // 4 MiB, or about 85,000 scopes.
  static constexpr Index kBlockWords = 1024;
  static constexpr Index kBlocks = 512;
  static constexpr int kKindBits = 3;
  static_assert(4 + 2 * kMaxNameBytes / sizeof(Word) + kMaxScopeDepth + 3 < kBlockWords);

  // A cache line each, so that threads do not slow one another.
  struct Lane {
    std::atomic<Index> head{0};  // its stores also publish the rest to a later thread with the same key
    Index block_end = 0;
    Index depth = 0;
    Index skipped = 0;  // open scopes that were not recorded
    std::array<char, 112> padding{};
  };

  static Word tagged(Kind kind, std::int64_t value) { return static_cast<Word>(value) << kKindBits | kind; }
  static Index words_for(std::string_view text) { return static_cast<Index>((text.size() + 7) / sizeof(Word)); }
  static std::size_t home_of(std::uintptr_t key) { return static_cast<std::size_t>(key * 0x9e3779b97f4a7c15ULL >> 57); }
  static_assert(kLanes == 1U << (64 - 57));

  Lane *find_lane(std::uintptr_t key) {
    for (std::size_t tries = 0, i = home_of(key); tries < kLanes; ++tries, i = (i + 1) % kLanes) {
      if (owners_[i].load(std::memory_order_relaxed) == key) {
        return &lanes_[i];
      }
    }
    return nullptr;
  }

  // The calling thread's lane, if it is the first that find_lane would try, and the clock is the counter.
  Lane *lane_at_home() {
    const std::uintptr_t key = thread_key();
    const std::size_t i = home_of(key);
    return owners_[i].load(std::memory_order_relaxed) == key && clock_.is_counter() ? &lanes_[i] : nullptr;
  }

  Lane *own_lane() {
    const std::uintptr_t key = thread_key();
    Lane *lane = find_lane(key);
    return lane != nullptr ? lane : claim_lane(key);
  }

  // A block always keeps room for the ends of the open scopes, a kLeave and a kJump, so those cannot fail.
  static bool has_room(const Lane &lane, Index at, Index words) {
    return at + words + lane.depth + 2 <= lane.block_end;
  }
  bool make_room(Lane &lane, Index &at, Index words) {
    return has_room(lane, at, words) || jump_to_free_block(lane, at);
  }

  static bool may_begin(const Lane &lane) { return lane.skipped == 0 && lane.depth < kMaxScopeDepth; }
  static Index words_to_begin(std::string_view name, std::string_view subject) {
    return 2 + words_for(name) + words_for(subject);
  }

  void put_begin(Lane &lane, Index at, std::string_view name, std::string_view subject, std::int64_t ticks) {
    Word *record = &words_[at];
    *record = tagged(kBegin, ticks);
    ++lane.depth;
    put_texts(record + 1, name, subject);
    lane.head.store(at + words_to_begin(name, subject), std::memory_order_release);
  }

  void put_end(Lane &lane, Index at, std::int64_t ticks) {
    --lane.depth;
    words_[at] = tagged(kEnd, ticks);
    lane.head.store(at + 1, std::memory_order_release);
  }

  static void put_texts(Word *to, std::string_view name, std::string_view subject) {
    *to = name.size() | static_cast<Word>(subject.size()) << 32;
    copy_text(to + 1, name);
    if (!subject.empty()) {
      copy_text(to + 1 + words_for(name), subject);
    }
  }

  // Copies of a fixed size are inlined, which matters at the length of a usual name.
  static void copy_text(Word *words, std::string_view text) {
    char *to = reinterpret_cast<char *>(words);
    const std::size_t size = text.size();
    if (size >= 16) {
      for (std::size_t i = 0; i + 16 < size; i += 16) {
        std::memcpy(to + i, text.data() + i, 16);
      }
      std::memcpy(to + size - 16, text.data() + size - 16, 16);
    } else if (size >= 8) {
      std::memcpy(to, text.data(), 8);
      std::memcpy(to + size - 8, text.data() + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, text.data(), 4);
      std::memcpy(to + size - 4, text.data() + size - 4, 4);
    } else if (size != 0) {
      to[0] = text[0];
      to[size / 2] = text[size / 2];
      to[size - 1] = text[size - 1];
    }
  }

  void begin_anywhere(std::string_view name, std::string_view subject);
  void end_anywhere();
  Lane *claim_lane(std::uintptr_t key);
  bool jump_to_free_block(Lane &lane, Index &at);
  void free_block(Index block);
  Index take_texts(Index at, Record &record) const;

  Clock clock_;
  std::vector<Word> words_ = std::vector<Word>(std::size_t{kBlocks} * kBlockWords);
  std::array<std::atomic<std::uintptr_t>, kLanes> owners_{};  // thread keys; 0 is free
  std::array<Lane, kLanes> lanes_;
  std::array<std::atomic<Word>, kBlocks / 64> used_blocks_{};
  std::atomic<std::uint64_t> lost_{0};

  // The reader's own: how far it has read each lane, and how far it knows each to be written.
  std::array<Index, kLanes> tails_{};
  std::array<Index, kLanes> seen_heads_{};
};

}  // namespace telemd::detail
