#include "tests/fuzz/programs/reduce.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace qptr::fuzz {
namespace {

using Fails = std::function<bool(const Program&)>;

// Drops the last bytes, and zeroes the first, which choose the options and the style.
std::vector<uint8_t> ReduceBytes(std::vector<uint8_t> bytes, const Menu& menu, const Fails& fails) {
  constexpr size_t kOptionBytes = 44;
  for (size_t run = bytes.size() / 2; run >= 8; run /= 2) {
    const std::span<const uint8_t> shorter = std::span(bytes).first(bytes.size() - run);
    if (fails(GenerateProgram(shorter, menu))) bytes.resize(shorter.size());
  }
  for (size_t at = 0; at < std::min(bytes.size(), kOptionBytes); ++at) {
    const uint8_t before = std::exchange(bytes[at], 0);
    if (before != 0 && !fails(GenerateProgram(bytes, menu))) bytes[at] = before;
  }
  return bytes;
}

// The generator's assembly, which has one instruction on each line.
class Listing {
 public:
  explicit Listing(std::string text) : text_(std::move(text)) {
    std::string_view function;
    for (const std::string_view text_line : absl::StrSplit(text_, '\n', absl::SkipEmpty())) {
      Line line{.text = text_line, .words = absl::StrSplit(text_line, ' ', absl::SkipEmpty())};
      const bool has_result = text_line.starts_with('%');
      line.op = line.words[has_result ? 2 : 0];
      if (line.op == "OpFunction") function = line.words[0];
      line.function = function;
      if (has_result) line.subject = line.words[0];
      if (line.op.ends_with("Decorate")) line.subject = line.words[1];
      lines_.push_back(std::move(line));
    }
  }

  // The lines that are there for their own sake: writes, and results that nothing uses.
  std::vector<size_t> Ends() const {
    std::set<std::string_view> used;
    for (const Line& line : lines_) {
      for (const std::string_view word : line.words) {
        if (word != line.subject) used.insert(word);
      }
    }
    std::vector<size_t> ends;
    for (size_t number = 0; number < lines_.size(); ++number) {
      const Line& line = lines_[number];
      if (!line.IsFrame() && !line.op.ends_with("Decorate") && !used.contains(line.subject)) {
        ends.push_back(number);
      }
    }
    return ends;
  }

  // The text of `ends` and of all that they and the entry point need.
  std::string Keep(const std::vector<size_t>& ends) const {
    std::vector<bool> is_kept(lines_.size());
    std::set<std::string_view> needed = {""};
    for (bool grew = true; std::exchange(grew, false);) {
      for (size_t number = lines_.size(); number-- > 0;) {
        const Line& line = lines_[number];
        const bool is_wanted = (line.IsFrame() && line.op != "OpFunction") ||
                               (!line.subject.empty() && needed.contains(line.subject));
        const bool is_end = std::ranges::binary_search(ends, number);
        if (is_kept[number] || !(is_wanted || is_end) ||
            (line.op != "OpFunction" && !needed.contains(line.function))) {
          continue;
        }
        is_kept[number] = grew = true;
        needed.insert(line.words.begin(), line.words.end());
      }
    }
    std::string text;
    for (size_t number = 0; number < lines_.size(); ++number) {
      if (is_kept[number]) absl::StrAppend(&text, lines_[number].text, "\n");
    }
    return text;
  }

 private:
  struct Line {
    // Whether it is part of the header or of the control flow.
    bool IsFrame() const {
      if (subject.empty()) return op != "OpStore" && !op.starts_with("OpCopyMemory");
      return op == "OpLabel" || op == "OpFunctionParameter";
    }

    std::string_view text;
    std::vector<std::string_view> words;
    std::string_view op;
    std::string_view subject;  // The id that it defines or decorates.
    std::string_view function;
  };

  std::string text_;
  std::vector<Line> lines_;
};

// Leaves out ever shorter runs of the lines that nothing else needs.
void ReduceLines(Program& program, const Fails& fails) {
  const Listing listing(program.assembly);
  std::vector<size_t> ends = listing.Ends();
  for (size_t run = ends.size(); run > 0; run /= 2) {
    for (size_t end = ends.size(); end > 0; end -= std::min(run, end)) {
      std::vector<size_t> fewer = ends;
      fewer.erase(fewer.begin() + (end - std::min(run, end)), fewer.begin() + end);
      Program candidate = program;
      candidate.assembly = listing.Keep(fewer);
      if (candidate.assembly != program.assembly && !fails(candidate)) continue;
      program = std::move(candidate);
      ends = std::move(fewer);
    }
  }
}

}  // namespace

Program Reduce(std::vector<uint8_t> bytes, const Menu& menu, const Fails& fails) {
  Program program = GenerateProgram(ReduceBytes(std::move(bytes), menu, fails), menu);
  for (size_t size = 0; size != program.assembly.size();) {
    size = program.assembly.size();
    ReduceLines(program, fails);
  }
  return program;
}

}  // namespace qptr::fuzz
