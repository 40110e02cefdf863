#include "cli/batch_plan.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace qptr::cli {
namespace {

namespace fs = std::filesystem;

bool HasModuleExtension(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension == ".spv" || extension == ".spvasm";
}

// Adds the modules under `root` in order of their paths, with the extensions that they have.
void AddFolder(const fs::path& root, const fs::path& out_dir, std::vector<Job>& jobs) {
  const auto first = std::ssize(jobs);
  std::vector<Job> folders = {{root, out_dir}};
  while (!folders.empty()) {
    const Job folder = folders.back();
    folders.pop_back();
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder.input, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      Job job{entry->path(), folder.output / entry->path().filename()};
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
  std::ranges::sort(jobs.begin() + first, jobs.end(), {},
                    [](const Job& job) -> const std::string& { return job.input.native(); });
}

void NameOutputs(std::vector<Job>& jobs, const std::string& extension) {
  absl::flat_hash_map<std::string, const Job*> owners;
  const auto claim = [&](const fs::path& output, const Job& job) {
    return owners.try_emplace(output.native(), &job).first->second;
  };
  for (const Job& job : jobs) {
    if (job.output.extension() == extension) claim(job.output, job);
  }
  for (Job& job : jobs) {
    if (!job.fault.empty()) continue;
    if (job.output.extension() != extension) {
      const fs::path replaced = fs::path(job.output).replace_extension(extension);
      const bool replace = HasModuleExtension(job.output) && claim(replaced, job) == &job;
      job.output = replace ? replaced : fs::path(job.output.native() + extension);
    }
    if (const Job* owner = claim(job.output, job); owner != &job) {
      job.fault = absl::StrCat("its output ", job.output.native(), " is also that of ",
                               owner->input.native());
    }
  }
}

}  // namespace

std::vector<Job> PlanBatch(const std::vector<std::string>& inputs, const fs::path& out_dir,
                           const std::string& extension) {
  std::vector<Job> jobs;
  for (const fs::path input : inputs) {
    std::error_code ignored;  // Reading the file will report it.
    if (fs::is_directory(input, ignored)) {
      AddFolder(input, out_dir, jobs);
    } else {
      jobs.push_back({input, out_dir / input.filename()});
    }
  }
  NameOutputs(jobs, extension);
  return jobs;
}

}  // namespace qptr::cli
