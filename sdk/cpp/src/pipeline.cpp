#include "pipeline.hpp"

#include <mutex>

namespace telemd::detail {
namespace {

constexpr std::int64_t kNsPerMs = 1000000;
constexpr int kPollMs = 10;
// When the frames before a hang are sent without waiting for more.
constexpr std::int64_t kStalledNs = 2000 * kNsPerMs;
constexpr std::int64_t kFirstPauseNs = 50 * kNsPerMs;
constexpr std::int64_t kLongestPauseNs = 3000 * kNsPerMs;

}  // namespace

Pipeline::Pipeline(Options options)
    : batcher_(options.run, options.descriptions, run_queue_, [this](Batch batch) { enqueue(std::move(batch)); }),
      clock_(options.scopes.clock()),
      filter_(options.scopes, batcher_, [this] { drop(1); }),
      transport_(std::move(options.transport)),
      report_(std::move(options.report)),
      buffer_bytes_(options.buffer_bytes) {}

bool Pipeline::start() {
  if (cutter_.start([this] { cut_batches(); }) && sender_.start([this] { send_batches(); })) {
    return true;
  }
  finish(0, 0, 0);
  return false;
}

void Pipeline::finish(std::uint64_t frames, double ms, std::uint32_t wait_ms) {
  end_frames_ = frames;
  end_ms_ = ms;
  deadline_ns_.store(now_ns() + wait_ms * kNsPerMs);
  cutter_.join();
  sender_.join();
}

void Pipeline::cut_batches() {
  Frame frame;
  for (std::int64_t last_frame_ns = now_ns();; sleep_ms(kPollMs)) {
    const bool ended = ending();  // read first, so that no frame slips in behind it
    const std::int64_t polled_ns = clock_.ns();
    bool found = false;
    while (frames_.pop(frame)) {
      found = true;
      frame.waited_ms = run_queue_.wait(frame);
      filter_.add(frame);
    }
    filter_.gather(polled_ns);
    if (ended) {
      filter_.release(Worth::kNothing);
      batcher_.finish(end_frames_, end_ms_);
      return;
    }
    if (found) {
      last_frame_ns = now_ns();
    } else if (now_ns() - last_frame_ns > kStalledNs) {
      filter_.release(Worth::kNeighbour);
      batcher_.flush();
    }
  }
}

// A full buffer gives up its oldest batches: the newest show what is happening now, and the very last ends the run.
void Pipeline::enqueue(Batch batch) {
  const std::lock_guard<Mutex> lock(mutex_);
  while (!waiting_.empty() && waiting_bytes_ + batch.body.size() > buffer_bytes_) {
    drop(shift().frames);
  }
  waiting_bytes_ += batch.body.size();
  waiting_.push_back(std::move(batch));
}

bool Pipeline::dequeue(Batch &batch) {
  const std::lock_guard<Mutex> lock(mutex_);
  if (waiting_.empty()) {
    return false;
  }
  batch = shift();
  return true;
}

Batch Pipeline::shift() {
  Batch first = std::move(waiting_.front());
  waiting_.pop_front();
  waiting_bytes_ -= first.body.size();
  return first;
}

void Pipeline::send_batches() {
  for (Batch batch; !batch.last;) {
    if (!dequeue(batch)) {
      sleep_ms(kPollMs);
    } else if (!deliver(batch)) {
      drop(batch.frames);
    }
  }
  transport_ = nullptr;  // disconnects on the thread that connected
}

bool Pipeline::deliver(const Batch &batch) {
  std::string reported;
  for (std::int64_t pause = kFirstPauseNs; !out_of_time(); pause = (std::min)(2 * pause, kLongestPauseNs)) {
    const Attempt attempt = transport_(batch.body);
    if (attempt.outcome == Outcome::kAcknowledged) {
      return true;
    }
    if (attempt.reason != reported) {
      reported = attempt.reason;
      report_(reported);
    }
    // A token will not be fixed while the game is exiting.
    if (attempt.outcome == Outcome::kRefused || (attempt.outcome == Outcome::kDenied && ending())) {
      return false;
    }
    // Jitter keeps a room of testers from all coming back in the same instant. Closing cuts a pause short.
    const bool was_ending = ending();
    const std::int64_t now = now_ns();
    const std::int64_t resume = now + pause / 2 + now % (pause / 2);
    while (now_ns() < resume && !out_of_time() && ending() == was_ending) {
      sleep_ms(kPollMs);
    }
  }
  return false;
}

}  // namespace telemd::detail
