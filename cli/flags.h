// The command line, parsed by CLI11. That is slow to compile, so only flags.cc includes it.

#ifndef QPTR_CLI_FLAGS_H_
#define QPTR_CLI_FLAGS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace qptr::cli {

struct Flag {
  std::string names;  // Such as "-o,--output". A name with no dash is a positional argument.
  std::string help;
  std::string value_name = {};  // Stands for the value in the help.
  bool required = false;
};

// The arguments of one subcommand. What a variable holds when it is bound is its default.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(&app) {}

  // The same arguments, with those added through the result under a heading of their own.
  Flags Group(std::string heading) const;

  void Switch(const Flag& flag, bool& value, bool when_given = true);
  void Text(const Flag& flag, std::string& value);
  // The flag may also come with no value, which stands for `when_bare`.
  void OptionalText(const Flag& flag, std::string& value, const std::string& when_bare);
  void Texts(const Flag& flag, std::vector<std::string>& values);
  void Number(const Flag& flag, uint32_t& value, uint32_t least = 0, uint32_t most = UINT32_MAX);
  void Number(const Flag& flag, std::optional<uint32_t>& value);
  // Any number of names, between commas.
  void List(const Flag& flag, std::vector<std::string>& values);
  void Pair(const Flag& flag, const std::function<void(uint32_t, uint32_t)>& take);
  // Exactly `values.size()` numbers, between commas.
  void Numbers(const Flag& flag, std::vector<uint32_t>& values);

  // Three numbers above zero, between commas.
  void Extent(const Flag& flag, std::optional<std::array<uint32_t, 3>>& extent);

  // Calls `choose` with the index of each of `names` that is given, in order.
  void OneOf(const Flag& flag, const std::vector<std::string>& names,
             const std::string& default_name, const std::function<void(size_t)>& choose);

  template <typename Value>
  void Choice(const Flag& flag, Value& value, std::vector<std::pair<std::string, Value>> choices) {
    std::vector<std::string> names;
    std::string default_name;
    for (const auto& [name, choice] : choices) {
      names.push_back(name);
      if (choice == value) default_name = name;
    }
    OneOf(flag, names, default_name,
          [&value, choices = std::move(choices)](size_t index) { value = choices[index].second; });
  }

 private:
  CLI::App* app_;
  std::string heading_ = "OPTIONS";
};

class CommandLine {
 public:
  CommandLine(const std::string& summary, const std::string& version);
  ~CommandLine();

  Flags AddSubcommand(const std::string& name, const std::string& summary);

  // Gives an exit code if that is all to do: after --help, --version or bad usage.
  std::optional<int> Parse(int argc, const char* const* argv);
  bool Chose(const std::string& subcommand) const;

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace qptr::cli

#endif  // QPTR_CLI_FLAGS_H_
