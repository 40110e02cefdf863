#include "cli/flags.h"

#include <algorithm>
#include <string_view>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"

namespace qptr::cli {
namespace {

// As is usual, a flag with one value that is repeated has the last.
constexpr auto kLastCounts = CLI::MultiOptionPolicy::TakeLast;

CLI::Option* Describe(CLI::Option* option, const Flag& flag, const std::string& heading) {
  return option->required(flag.required)->type_name(flag.value_name)->group(heading);
}

}  // namespace

Flags Flags::Group(std::string heading) const {
  Flags group = *this;
  group.heading_ = std::move(heading);
  return group;
}

void Flags::Switch(const Flag& flag, bool& value, bool when_given) {
  const auto set = [&value, when_given] { value = when_given; };
  Describe(app_->add_flag_callback(flag.names, set, flag.help), flag, heading_);
}

void Flags::Text(const Flag& flag, std::string& value) {
  CLI::Option* option = Describe(app_->add_option(flag.names, value, flag.help), flag, heading_);
  option->default_str(value);
  if (option->nonpositional()) option->multi_option_policy(kLastCounts);
}

void Flags::OptionalText(const Flag& flag, std::string& value, const std::string& when_bare) {
  const auto set = [&value, when_bare](const CLI::results_t& given) {
    value = given.back().empty() ? when_bare : given.back();
    return true;
  };
  Describe(app_->add_option(flag.names, CLI::callback_t(set), flag.help), flag, heading_)
      ->expected(0, 1)
      ->multi_option_policy(kLastCounts);
}

void Flags::Texts(const Flag& flag, std::vector<std::string>& values) {
  Describe(app_->add_option(flag.names, values, flag.help), flag, heading_);
}

void Flags::Number(const Flag& flag, uint32_t& value, uint32_t least, uint32_t most) {
  Describe(app_->add_option(flag.names, value, flag.help), flag, heading_)
      ->capture_default_str()
      ->multi_option_policy(kLastCounts)
      ->check(CLI::Range(least, most).description(""));
}

void Flags::Number(const Flag& flag, std::optional<uint32_t>& value) {
  Describe(app_->add_option(flag.names, value, flag.help), flag, heading_)
      ->multi_option_policy(kLastCounts);
}

void Flags::List(const Flag& flag, std::vector<std::string>& values) {
  Describe(app_->add_option(flag.names, values, flag.help), flag, heading_)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void Flags::Pair(const Flag& flag, const std::function<void(uint32_t, uint32_t)>& take) {
  const auto set = [take, name = flag.names](const CLI::results_t& given) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(given.back(), absl::MaxSplits(',', 1));
    uint32_t first = 0, second = 0;
    if (!absl::SimpleAtoi(parts.first, &first) || !absl::SimpleAtoi(parts.second, &second))
      throw CLI::ValidationError(name, "it takes two numbers, such as 2,0");
    take(first, second);
    return true;
  };
  Describe(app_->add_option(flag.names, CLI::callback_t(set), flag.help), flag, heading_)
      ->multi_option_policy(kLastCounts);
}

void Flags::Numbers(const Flag& flag, std::vector<uint32_t>& values) {
  Describe(app_->add_option(flag.names, values, flag.help), flag, heading_)
      ->default_str(absl::StrJoin(values, ","))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->expected(static_cast<int>(values.size()));
}

void Flags::Extent(const Flag& flag, std::optional<std::array<uint32_t, 3>>& extent) {
  const auto set = [&extent, name = flag.names](const CLI::results_t& given) {
    const std::vector<std::string_view> parts = absl::StrSplit(given.back(), ',');
    const auto parse = [](std::string_view part, uint32_t& size) {
      return absl::SimpleAtoi(part, &size) && size != 0;
    };
    extent.emplace();
    if (std::equal(parts.begin(), parts.end(), extent->begin(), extent->end(), parse)) return true;
    throw CLI::ValidationError(name, "it takes three numbers above 0, such as 64,1,1");
  };
  Describe(app_->add_option(flag.names, CLI::callback_t(set), flag.help), flag, heading_)
      ->multi_option_policy(kLastCounts);
}

void Flags::OneOf(const Flag& flag, const std::vector<std::string>& names,
                  const std::string& default_name, const std::function<void(size_t)>& choose) {
  const auto choose_each = [names, choose](const CLI::results_t& given) {
    for (const std::string& name : given) choose(std::ranges::find(names, name) - names.begin());
    return true;
  };
  const auto check = [names](const std::string& name) {
    if (std::ranges::find(names, name) != names.end()) return std::string();
    return absl::StrCat("'", name, "' is not one of ", absl::StrJoin(names, ", "));
  };
  CLI::Option* option = app_->add_option(flag.names, CLI::callback_t(choose_each), flag.help);
  Describe(option, flag, heading_)
      ->default_str(default_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(check);
  if (flag.value_name.empty()) option->type_name(absl::StrJoin(names, "|"));
}

CommandLine::CommandLine(const std::string& summary, const std::string& version)
    : app_(std::make_unique<CLI::App>(summary, "qptr")) {
  app_->set_version_flag("--version", version);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->column_width(40);
  app_->get_formatter()->right_column_width(60);
  app_->failure_message([](const CLI::App* app, const CLI::Error& error) {
    const std::vector<CLI::App*> chosen = app->get_subcommands();
    return absl::StrCat("qptr: error: ", error.what(), "\n  hint: see 'qptr ",
                        chosen.empty() ? "" : chosen.front()->get_name() + " ", "--help'\n");
  });
}

CommandLine::~CommandLine() = default;

Flags CommandLine::AddSubcommand(const std::string& name, const std::string& summary) {
  return Flags(*app_->add_subcommand(name, summary));
}

std::optional<int> CommandLine::Parse(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app_->exit(error) == 0 ? kSuccess : kBadUsage;
  }
  // Checked here, so that a misspelled subcommand is reported as that and not as a missing one.
  if (!app_->get_subcommands().empty()) return std::nullopt;
  app_->exit(CLI::RequiredError::Subcommand(1));
  return kBadUsage;
}

bool CommandLine::Chose(const std::string& subcommand) const {
  return app_->got_subcommand(subcommand);
}

}  // namespace qptr::cli
