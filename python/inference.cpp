#include <memory>
#include <mutex>
#include <thread>

#include "infer/features.h"
#include "infer/frame_finder.h"
#include "neume/stream.h"
#include "neume/transcriber.h"
#include "python/bindings.h"

namespace neume::python {
namespace {

using Samples = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

/// A path, or samples [length, channels] with their rate. The caller's tuple keeps the samples alive.
AudioSource source_of(nb::handle audio) {
  if (!nb::isinstance<nb::tuple>(audio)) return {nb::cast<std::filesystem::path>(audio)};
  const auto samples = nb::cast<Samples>(audio[0], false);
  return AudioSource::of({samples.data(), samples.size()}, nb::cast<int>(audio[1]), static_cast<int>(samples.shape(1)));
}

/// Lets Python's signal handlers run, and so raise KeyboardInterrupt. They run only on the thread that made the call.
std::function<bool()> signal_check() {
  return [caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != caller) return false;
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    return false;
  };
}

void load(Transcriber* place, const std::filesystem::path& model, const std::string& device, int threads,
          const std::string& precision) {
  const RunOptions options{
      .device = device, .threads = threads, .force_fp32 = choice(kForcesFp32, precision, "precision")};
  without_gil([&] { new (place) Transcriber(model, options); });
}

nb::tuple to_tuple(const Transcription& result) {
  const auto error = nb::bytes(result.error.data(), result.error.size());
  return nb::make_tuple(to_python(result.notes), to_python(result.pitch_curve), error);
}

/// `audio` is one recording, or a list of paths.
nb::list transcribe(const Transcriber& transcriber, nb::handle audio, const std::string& pitch,
                    std::optional<double> onset_threshold, std::optional<double> silence_threshold, double start_s,
                    double end_s, int channel, nb::handle progress) {
  TranscribeOptions options{.pitch = choice(kPitches, pitch, "pitch"),
                            .onset_threshold = onset_threshold,
                            .silence_threshold = silence_threshold,
                            .start_s = start_s,
                            .end_s = end_s,
                            .channel = channel,
                            .pitch_curve = true,
                            .should_stop = signal_check()};
  if (!progress.is_none()) {
    options.on_progress = [progress](double fraction) {
      const nb::gil_scoped_acquire held;
      progress(fraction);
    };
  }
  nb::list results;
  if (nb::isinstance<nb::list>(audio)) {
    const auto files = nb::cast<std::vector<std::filesystem::path>>(audio);
    for (const auto& result : without_gil([&] { return transcriber.transcribe_all(files, options); })) {
      results.append(to_tuple(result));
    }
  } else {
    const AudioSource source = source_of(audio);
    results.append(to_tuple(without_gil([&] { return transcriber.analyse(source, options); })));
  }
  return results;
}

Table cqt(nb::handle audio, int channel, const std::string& device, int threads) {
  const Job job{.sources = {source_of(audio)}, .channel = channel, .should_stop = signal_check()};
  return to_array<Table>(without_gil([&] { return std::move(features_of(job, parse_device(device), threads)[0]); }),
                         kBins);
}

/// Without the GIL, nothing else would keep two threads out of one stream.
struct SharedStream {
  SharedStream(int rate_hz, const std::filesystem::path& model, std::optional<double> onset_threshold,
               std::optional<double> silence_threshold)
      : stream(rate_hz, model, {onset_threshold, silence_threshold}) {}

  template <typename Call>
  nb::list events(const Call& call) {
    nb::list result;
    for (const NoteEvent& event : without_gil([&] {
           const std::scoped_lock lock(turn);
           return call();
         })) {
      result.append(nb::make_tuple(event.kind == NoteEvent::Kind::kStart ? "start" : "end", to_python(event.note)));
    }
    return result;
  }

  nb::list push(const Samples& samples) {
    return events([&] { return stream.push({samples.data(), samples.size()}); });
  }
  nb::list finish() {
    return events([&] { return stream.finish(); });
  }

  Stream stream;
  std::mutex turn;
};

}  // namespace

void bind_inference(nb::module_& module) {
  const auto any = nb::arg().none();
  module.attr("default_model") = kDefaultModel;
  module.attr("default_live_model") = kDefaultLiveModel;
  module.def("models", shipped_models);
  module.def("cqt", cqt);
  nb::class_<Transcriber>(module, "Transcriber")
      .def("__init__", load)
      .def("transcribe", transcribe, any, any, any, any, any, any, any, any);
  nb::class_<SharedStream>(module, "Stream")
      .def(nb::init<int, const std::filesystem::path&, std::optional<double>, std::optional<double>>(), any, any, any,
           any)
      .def("push", &SharedStream::push)
      .def("finish", &SharedStream::finish);
}

}  // namespace neume::python
