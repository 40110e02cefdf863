#include "cli/batch_plan.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

// No thread starts before the plan is made. So paths are kept as strings, which cost a fraction of
// what std::filesystem's do.
namespace qptr::cli {
namespace {

namespace fs = std::filesystem;

bool HasModuleExtension(std::string_view path) {
  return path.ends_with(".spv") || path.ends_with(".spvasm");
}

std::string InFolder(std::string_view folder, std::string_view file) {
  return absl::StrCat(folder, folder.ends_with('/') ? "" : "/", file.substr(file.rfind('/') + 1));
}

// Adds the modules under `root` in order of their paths, with the extensions that they have.
void AddFolder(const std::string& root, const std::string& out_dir, std::vector<Job>& jobs) {
  const auto first = std::ssize(jobs);
  std::vector<Job> folders = {{root, out_dir}};
  while (!folders.empty()) {
    const Job folder = folders.back();
    folders.pop_back();
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder.input, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      Job job{entry->path(), InFolder(folder.output, entry->path().native())};
      if (!entry->is_directory(ignored)) {
        if (HasModuleExtension(job.input)) jobs.push_back(std::move(job));
      } else if (!entry->is_symlink(ignored) && !fs::equivalent(job.input, out_dir, ignored)) {
        folders.push_back(std::move(job));
      }
    }
    if (error) jobs.push_back({.input = folder.input, .fault = "cannot read: " + error.message()});
  }
  if (std::ssize(jobs) == first) {
    jobs.push_back({.input = root, .fault = "the folder has no .spv or .spvasm file"});
  }
  std::ranges::sort(jobs.begin() + first, jobs.end(), {}, &Job::input);
}

void NameOutputs(std::vector<Job>& jobs, const std::string& extension) {
  absl::flat_hash_map<std::string, const Job*> owners(jobs.size());
  const auto claim = [&](const std::string& output, const Job& job) {
    return owners.try_emplace(output, &job).first->second;
  };
  for (const Job& job : jobs) {
    if (job.output.ends_with(extension)) claim(job.output, job);
  }
  for (Job& job : jobs) {
    if (!job.fault.empty()) continue;
    if (!job.output.ends_with(extension)) {
      const std::string replaced = job.output.substr(0, job.output.rfind('.')) + extension;
      const bool replace = HasModuleExtension(job.output) && claim(replaced, job) == &job;
      job.output = replace ? replaced : job.output + extension;
    }
    if (const Job* owner = claim(job.output, job); owner != &job) {
      job.fault = absl::StrCat("its output ", job.output, " is also that of ", owner->input);
    }
  }
}

}  // namespace

std::vector<Job> PlanBatch(const std::vector<std::string>& inputs, const std::string& out_dir,
                           const std::string& extension) {
  std::vector<Job> jobs;
  for (const std::string& input : inputs) {
    std::error_code ignored;  // Reading the file will report it.
    if (fs::is_directory(input, ignored)) {
      AddFolder(input, out_dir, jobs);
    } else {
      jobs.push_back({input, InFolder(out_dir, input)});
    }
  }
  NameOutputs(jobs, extension);
  return jobs;
}

}  // namespace qptr::cli
