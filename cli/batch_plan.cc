#include "cli/batch_plan.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

// No thread starts before the plan is made. So paths are kept as strings, which cost a fraction of
// what std::filesystem's do.
namespace qptr::cli {
namespace {

namespace fs = std::filesystem;

bool HasModuleExtension(std::string_view path) {
  return path.ends_with(".spv") || path.ends_with(".spvasm");
}

std::string InFolder(std::string_view folder, std::string_view file) {
  return absl::StrCat(folder, folder.ends_with('/') ? "" : "/", file);
}

// Adds the modules under `root` in order of their paths, with the extensions that they have.
void AddFolder(const std::string& root, const std::string& out_dir, std::vector<Job>& jobs) {
  const size_t first = jobs.size();
  std::vector<Job> modules;
  std::vector<std::string> folders = {root};
  const auto output_of = [&](std::string_view path) {
    return InFolder(out_dir, absl::StripPrefix(path.substr(root.size()), "/"));
  };
  while (!folders.empty()) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      const std::string& path = entry->path().native();
      if (!entry->is_directory(ignored)) {
        if (!HasModuleExtension(path)) continue;
        // Opening a pipe or reading a device may wait for ever, and nobody named this one.
        const bool is_special = !entry->is_regular_file(ignored) && entry->exists(ignored);
        modules.push_back(is_special
                              ? Job{.input = path, .fault = "cannot read: it is no regular file"}
                              : Job{path, output_of(path)});
      } else if (!entry->is_symlink(ignored) && !fs::equivalent(path, out_dir, ignored)) {
        folders.push_back(path);
      }
    }
    if (error) jobs.push_back({.input = folder, .fault = "cannot read: " + error.message()});
  }
  std::ranges::sort(modules, {}, &Job::input);
  std::ranges::move(modules, std::back_inserter(jobs));
  if (jobs.size() == first) {
    jobs.push_back({.input = root, .fault = "the folder has no .spv or .spvasm file"});
  }
}

// An output that has the extension already comes first for its name.
void NameOutputs(std::vector<Job>& jobs, const std::string& extension) {
  absl::flat_hash_map<std::string_view, const Job*> owners(jobs.size());
  const auto claim = [&](Job& job) {
    const auto [owner, is_new] = owners.try_emplace(job.output, &job);
    if (is_new) return;
    job.fault = absl::StrCat("its output ", job.output, " is also that of ", owner->second->input);
  };
  for (Job& job : jobs) {
    if (job.output.ends_with(extension)) claim(job);
  }
  for (Job& job : jobs) {
    if (!job.fault.empty() || job.output.ends_with(extension)) continue;
    const std::string replaced = job.output.substr(0, job.output.rfind('.')) + extension;
    const bool replace = HasModuleExtension(job.output) && !owners.contains(replaced);
    job.output = replace ? replaced : job.output + extension;
    claim(job);
  }
}

std::vector<Job> ListJobs(const std::vector<std::string>& inputs, const std::string& out_dir) {
  std::vector<Job> jobs;
  for (const std::string& input : inputs) {
    std::error_code ignored;  // Reading the file will report it.
    if (fs::is_directory(input, ignored)) {
      AddFolder(input, out_dir, jobs);
    } else {
      jobs.push_back({input, InFolder(out_dir, input.substr(input.rfind('/') + 1))});
    }
  }
  return jobs;
}

}  // namespace

std::vector<Job> FindModules(const std::vector<std::string>& inputs) {
  return ListJobs(inputs, "");
}

std::vector<Job> PlanBatch(const std::vector<std::string>& inputs, const std::string& out_dir,
                           const std::string& extension) {
  std::vector<Job> jobs = ListJobs(inputs, out_dir);
  NameOutputs(jobs, extension);
  return jobs;
}

}  // namespace qptr::cli
