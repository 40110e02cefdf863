#include "cli/batch.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/batch_plan.h"
#include "cli/files.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

using Clock = std::chrono::steady_clock;

void Add(const Statistics& part, Statistics& sum) {
  for (const auto seconds :
       {&Statistics::read, &Statistics::lower, &Statistics::analyze, &Statistics::legalize,
        &Statistics::lift, &Statistics::write, &Statistics::validate}) {
    sum.*seconds += part.*seconds;
  }
  for (const auto count :
       {&Statistics::carriers, &Statistics::tags, &Statistics::views, &Statistics::functions_added,
        &Statistics::instructions_in, &Statistics::instructions_out}) {
    sum.*count += part.*count;
  }
}

// Prints each module's messages whole as it ends, and on a terminal a line of progress below them.
class Tally {
 public:
  explicit Tally(size_t total) : total_(total) {}

  void Record(const Outcome& outcome) {
    const std::scoped_lock lock(mutex_);
    ++(outcome.output ? succeeded_ : failed_);
    if (outcome.output) Add(outcome.statistics, statistics_);
    if (!terminal_) return Print(outcome.log);
    if (outcome.log.empty() && Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + std::chrono::milliseconds(50);
    Print(absl::StrCat(kEraseLine, outcome.log, "[", succeeded_ + failed_, "/", total_, "] ",
                       failed_, " failed"));
  }

  ExitCode Summarize(bool with_statistics) const {
    if (terminal_) Print(kEraseLine);
    if (with_statistics) Print(Format(statistics_));
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    Print(absl::StrFormat("%d legalized, %d failed, in %.2f s\n", succeeded_, failed_,
                          elapsed.count()));
    return failed_ == 0 ? kSuccess : kFailure;
  }

 private:
  static constexpr std::string_view kEraseLine = "\r\x1b[K";

  const size_t total_;
  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  Clock::time_point next_progress_;
  size_t succeeded_ = 0;
  size_t failed_ = 0;
  Statistics statistics_;
};

bool MakeFolder(std::string_view folder, std::string& log) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) log += Format({.message = "cannot make the folder: " + error.message()}, folder);
  return !error;
}

Outcome RunJob(const Conversion& conversion, const Job& job, const std::string& out_dir) {
  if (!job.fault.empty()) return {.log = Format({.message = job.fault}, job.input)};
  Outcome outcome = Convert(conversion, job.input);
  if (outcome.output && !conversion.reflection.empty()) {
    namespace fs = std::filesystem;
    fs::path path = conversion.reflection / fs::path(job.output).lexically_relative(out_dir);
    if (!MakeFolder(path.parent_path().native(), outcome.log) ||
        !WriteFile(path.replace_extension(".json"), outcome.reflection, outcome.log)) {
      outcome.output = {};
    }
  }
  if (!conversion.print_after.empty()) {
    outcome.log.insert(0, absl::StrCat("; ", Printable(job.input), "\n"));
  }
  return outcome;
}

// Writes the outputs of one thread. A folder takes one new file at a time, which for a small module
// is as slow as legalizing it. So a thread holds its outputs back while another is writing, and
// goes on with the next module instead of waiting.
class Outbox {
 public:
  Outbox(std::mutex& writing, Tally& tally) : writing_(writing), tally_(tally) {}

  void Add(const Job& job, Outcome outcome) {
    held_.emplace_back(&job, std::move(outcome));
    const Clock::duration age = Clock::now() - flushed_;
    if (age < kShortestHold) return;
    const std::unique_lock turn(writing_, std::try_to_lock);
    if (turn || age > kLongestHold) Flush();
  }

  void Flush() {
    for (auto& [job, outcome] : held_) {
      if (outcome.output && !Write(job->output, *outcome.output, outcome.log)) outcome.output = {};
      tally_.Record(outcome);
    }
    held_.clear();
    flushed_ = Clock::now();
  }

 private:
  static constexpr std::chrono::microseconds kShortestHold{500}, kLongestHold{4000};

  bool Write(const std::string& path, std::string_view contents, std::string& log) {
    const std::string_view folder = std::string_view(path).substr(0, path.rfind('/') + 1);
    if (folder != made_ && !MakeFolder(folder, log)) return false;
    made_ = folder;
    return WriteFile(path, contents, log);
  }

  std::mutex& writing_;
  Tally& tally_;
  std::vector<std::pair<const Job*, Outcome>> held_;
  Clock::time_point flushed_ = Clock::now();
  std::string_view made_;  // The folder of the last output.
};

}  // namespace

void RunOnThreads(size_t count, const std::function<void()>& work) {
  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < count) others.emplace_back(work);
  } catch (const std::system_error& error) {
    Print(Format({.problem = Problem::kWarning,
                  .message = absl::StrCat("cannot start every thread: ", error.what())},
                 "qptr"));
  }
  work();
  for (std::thread& other : others) other.join();
}

ExitCode RunBatch(const Conversion& conversion, const std::vector<std::string>& inputs,
                  const std::string& out_dir, uint32_t threads) {
  if (std::string log; !MakeFolder(out_dir, log)) {
    Print(log);
    return kFailure;
  }
  const std::vector<Job> jobs =
      PlanBatch(inputs, out_dir, conversion.emit == Emit::kAssembly ? ".spvasm" : ".spv");
  Tally tally(jobs.size());
  std::atomic<size_t> next = 0;
  std::mutex writing;
  const auto work = [&] {
    Outbox outbox(writing, tally);
    for (size_t at = next++; at < jobs.size(); at = next++) {
      outbox.Add(jobs[at], RunJob(conversion, jobs[at], out_dir));
    }
    outbox.Flush();
  };
  RunOnThreads(std::min<size_t>(threads, jobs.size()), work);
  return tally.Summarize(conversion.options.statistics);
}

}  // namespace qptr::cli
