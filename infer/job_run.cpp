#include "infer/job_run.h"

#include <algorithm>

#include "audio/folder.h"
#include "base/thread_pool.h"

namespace neume {

double guess_seconds(const Job& job) {
  double total_s = 0;
  for (const AudioSource& source : job.sources) {
    const std::size_t length = source.samples.size() / std::max(source.channels, 1);
    const double whole_s = source.in_memory
                               ? static_cast<double>(length) / std::max(source.sample_rate_hz, kMinSampleRateHz)
                               : guess_length_s(source.path);
    total_s += std::min(whole_s, static_cast<double>(job.frames.size()) * kFrameS);
  }
  return total_s;
}

JobRun::JobRun(const Job& job, const SinkFactory<float>& make_sink, bool by_peak)
    : job_(job), make_sink_(make_sink), by_peak_(by_peak) {}

/// Returns whether `action` worked. An `Error` fails the recording, and goes no further if the job has a taker for it.
template <typename Action>
bool JobRun::attempt(Recording& recording, const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (!job_.on_error) throw;
    if (const auto left = recording.abandon()) {
      advance(*left);
      const std::scoped_lock lock(reporting_);
      job_.on_error(recording.index(), error.what());
    }
    return false;
  }
}

JobSize JobRun::measure() {
  JobSize size{.recordings = job_.sources.size(), .two_passes = by_peak_};
  if (size.recordings == 1) {
    const auto recording = take(false);
    const bool opened = attempt(*recording, [&] { size.frames = recording->open(); });
    put_back(opened ? recording : nullptr);
    return size;
  }
  size.frames = static_cast<std::int64_t>(guess_seconds(job_) / kFrameS);
  return size;
}

void JobRun::run(LanePool& lanes) {
  ThreadPool workers(lanes.layout().workers);
  workers.parallel_for(workers.size(), [&](std::size_t worker, int) {
    try {
      work(lanes, static_cast<int>(worker));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
      changed_.notify_all();
      throw;
    }
  });
}

void JobRun::work(LanePool& lanes, int worker) {
  Tape& tape = lanes.tape(worker);
  for (std::vector<Piece> pieces; !(pieces = fill(tape, lanes)).empty();) {
    // Padding a tape that is nearly full costs less than starting its kernels one by one.
    if (lanes.layout().batched && tape.room() < tape.capacity() / 4) tape.pad();
    lanes.run(tape);
    for (const Piece& piece : pieces) {
      const auto outputs = tape.outputs(piece.chunk.first_row, piece.chunk.frames.size());
      attempt(*piece.recording, [&] { advance(piece.recording->deliver(piece.chunk, outputs, make_sink_)); });
    }
  }
}

std::vector<JobRun::Piece> JobRun::fill(Tape& tape, const LanePool& lanes) {
  const Layout& layout = lanes.layout();
  const Halo& halo = lanes.halo();
  const int sharers = !layout.batched && job_.sources.size() == 1 ? layout.lanes : 1;
  std::vector<Piece> pieces;
  tape.clear();
  stop_if_asked();
  // No chunk is started in a corner that would be nearly all halo.
  while (pieces.empty() || (layout.batched && tape.room() > halo.total() * 5 / 4)) {
    const auto recording = take(pieces.empty());
    if (!recording) break;
    const bool was_cut = !recording->abandoned() && attempt(*recording, [&] {
      pieces.push_back({recording, recording->cut(tape, halo, sharers)});
    });
    put_back(was_cut && !pieces.back().chunk.last ? recording : nullptr);
  }
  return pieces;
}

/// Open recordings come first, so there are never more of them than workers. Null if there is none to be had.
std::shared_ptr<Recording> JobRun::take(bool wait) {
  std::unique_lock lock(mutex_);
  const auto available = [&] { return !open_.empty() || next_index_ < job_.sources.size(); };
  if (wait) changed_.wait(lock, [&] { return stopped_ || available() || in_hand_ == 0; });
  if (stopped_ || !available()) return nullptr;
  ++in_hand_;
  if (open_.empty()) return std::make_shared<Recording>(job_, next_index_++, by_peak_);
  auto recording = std::move(open_.front());
  open_.pop_front();
  return recording;
}

/// Answers each `take`, with null if the recording has no more to cut.
void JobRun::put_back(std::shared_ptr<Recording> recording) {
  const std::scoped_lock lock(mutex_);
  if (recording) open_.push_back(std::move(recording));
  --in_hand_;
  changed_.notify_all();
}

void JobRun::stop_if_asked() {
  const std::scoped_lock lock(reporting_);
  if (job_.should_stop && job_.should_stop()) throw Cancelled();
}

void JobRun::advance(double recordings) {
  if (!job_.on_progress) return;
  const std::scoped_lock lock(reporting_);
  recordings_done_ += recordings;
  job_.on_progress(recordings_done_ / static_cast<double>(job_.sources.size()));
}

}  // namespace neume
