#include "scope_ring.hpp"

namespace telemd::detail {

// Block 0 is never used up or freed. It holds each lane's first kJump, so that an unused lane takes no block.
ScopeRing::ScopeRing() {
  used_blocks_[0].store(1);
  for (Index i = 0; i < kLanes; ++i) {
    lanes_[i].head.store(i);
    tails_[i] = seen_heads_[i] = i;
  }
}

void ScopeRing::begin_anywhere(std::string_view name, std::string_view subject) {
  name = name.substr(0, kMaxNameBytes);
  subject = subject.substr(0, kMaxNameBytes);
  Lane *lane = own_lane();
  if (lane == nullptr) {
    lose(1);
    return;
  }
  Index at = lane->head.load(std::memory_order_acquire);
  if (may_begin(*lane) && make_room(*lane, at, words_to_begin(name, subject) + 1)) {
    put_begin(*lane, at, name, subject, clock_.ticks());
    return;
  }
  ++lane->skipped;  // and so are those within it, as they would seem to be its parent's
  lose(1);
  lane->head.store(at, std::memory_order_release);
}

void ScopeRing::end_anywhere() {
  Lane *lane = find_lane(thread_key());
  if (lane == nullptr) {
    return;
  }
  const Index at = lane->head.load(std::memory_order_acquire);
  if (lane->skipped != 0) {
    --lane->skipped;
  } else if (lane->depth != 0) {
    put_end(*lane, at, clock_.ticks());
    return;
  }
  lane->head.store(at, std::memory_order_release);
}

void ScopeRing::add_timer(std::string_view name, std::int64_t started_ns, std::int64_t end_ticks) {
  Lane *lane = own_lane();
  if (lane == nullptr) {
    lose(1);
    return;
  }
  Index at = lane->head.load(std::memory_order_acquire);
  const Index words = 3 + words_for(name);
  if (lane->skipped == 0 && make_room(*lane, at, words)) {
    words_[at] = tagged(kTimer, end_ticks);
    words_[at + 1] = static_cast<Word>(started_ns);
    put_texts(&words_[at + 2], name, {});
    at += words;
  } else {
    lose(1);
  }
  lane->head.store(at, std::memory_order_release);
}

void ScopeRing::name_thread(std::string_view name) {
  Lane *lane = own_lane();
  if (lane == nullptr) {
    return;
  }
  Index at = lane->head.load(std::memory_order_acquire);
  const Index words = 2 + words_for(name);
  if (make_room(*lane, at, words)) {
    words_[at] = tagged(kName, clock_.ticks());
    put_texts(&words_[at + 1], name, {});
    lane->head.store(at + words, std::memory_order_release);
  }
}

void ScopeRing::leave_thread() {
  Lane *lane = find_lane(thread_key());
  if (lane == nullptr) {
    return;
  }
  Index at = lane->head.load(std::memory_order_acquire);
  if (at + 2 <= lane->block_end) {  // otherwise nothing was written since the last thread left
    words_[at++] = tagged(kLeave, clock_.ticks());
  }
  lane->depth = lane->skipped = 0;
  lane->head.store(at, std::memory_order_release);
  owners_[static_cast<std::size_t>(lane - lanes_.data())].store(0, std::memory_order_release);
}

std::size_t ScopeRing::lane_of_caller() {
  const Lane *lane = own_lane();
  return lane != nullptr ? static_cast<std::size_t>(lane - lanes_.data()) : kNoLane;
}

ScopeRing::Lane *ScopeRing::claim_lane(std::uintptr_t key) {
  for (std::size_t tries = 0, i = home_of(key); tries < kLanes; ++tries, i = (i + 1) % kLanes) {
    std::uintptr_t free = 0;
    if (owners_[i].load(std::memory_order_relaxed) == 0 &&
        owners_[i].compare_exchange_strong(free, key, std::memory_order_acquire)) {
      return &lanes_[i];
    }
  }
  return nullptr;
}

// Takes the lowest free block, so that the same few stay in the CPU's cache.
bool ScopeRing::jump_to_free_block(Lane &lane, Index &at) {
  for (Index group = 0; group < used_blocks_.size(); ++group) {
    Word used = used_blocks_[group].load(std::memory_order_relaxed);
    for (Index i = 0; i < 64 && ~used != 0; ++i) {
      const Word bit = Word{1} << i;
      if ((used & bit) != 0) {
        continue;
      }
      used = used_blocks_[group].fetch_or(bit, std::memory_order_acquire);
      if ((used & bit) == 0) {
        const Index start = (group * 64 + i) * kBlockWords;
        words_[at] = tagged(kJump, start);
        at = start;
        lane.block_end = start + kBlockWords;
        return true;
      }
    }
  }
  return false;
}

void ScopeRing::free_block(Index block) {
  if (block != 0) {
    used_blocks_[block / 64].fetch_and(~(Word{1} << block % 64), std::memory_order_release);
  }
}

ScopeRing::Index ScopeRing::take_texts(Index at, Record &record) const {
  const char *text = reinterpret_cast<const char *>(&words_[at + 1]);
  record.name = {text, static_cast<std::uint32_t>(words_[at])};
  record.subject = {text + words_for(record.name) * sizeof(Word), static_cast<std::uint32_t>(words_[at] >> 32)};
  return at + 1 + words_for(record.name) + words_for(record.subject);
}

bool ScopeRing::read(std::size_t lane, std::int64_t until_ns, Record &record) {
  for (Index &at = tails_[lane];;) {
    // The head is read seldom, as each read takes its cache line from the writer.
    if (at == seen_heads_[lane]) {
      seen_heads_[lane] = lanes_[lane].head.load(std::memory_order_acquire);
      if (at == seen_heads_[lane]) {
        return false;
      }
    }
    const auto kind = static_cast<Kind>(words_[at] & ((1U << kKindBits) - 1));
    const std::int64_t value = static_cast<std::int64_t>(words_[at]) >> kKindBits;
    if (kind == kJump) {
      free_block(at / kBlockWords);
      at = static_cast<Index>(value);
      continue;
    }
    record = {kind, clock_.to_ns(value), 0, {}, {}};
    // A time far ahead is from before the counter jumped back, and would hold up the lane for good.
    constexpr std::int64_t kSecond = 1000000000;
    if (record.ns > until_ns && record.ns < clock_.ns() + kSecond) {
      return false;
    }
    ++at;
    if (kind == kTimer) {
      record.started_ns = static_cast<std::int64_t>(words_[at++]);
    }
    if (kind != kEnd && kind != kLeave) {
      at = take_texts(at, record);
    }
    return true;
  }
}

}  // namespace telemd::detail
