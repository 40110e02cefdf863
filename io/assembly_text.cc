#include "io/assembly_text.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"

namespace qptr {
namespace {

enum class Role : uint8_t { kPlain, kQuote, kEscape, kSpace, kComment, kPunctuation };

constexpr std::array<Role, 256> kRoles = [] {
  std::array<Role, 256> roles = {};
  roles['"'] = Role::kQuote;
  roles['\\'] = Role::kEscape;
  roles[' '] = roles['\t'] = roles['\r'] = roles['\n'] = Role::kSpace;
  roles[';'] = Role::kComment;
  roles['('] = roles[','] = roles[')'] = Role::kPunctuation;
  return roles;
}();

Role RoleOf(char character) { return kRoles[static_cast<unsigned char>(character)]; }

bool IsOperation(std::string_view token) {
  return token.size() > 2 && token.starts_with("Op") && absl::ascii_isupper(token[2]);
}

}  // namespace

AssemblyText::AssemblyText(std::string_view text)
    : text_(text), next_(Scan()), after_next_(Scan()) {}

bool AssemblyText::Next(std::vector<std::string_view>& tokens) {
  tokens.clear();
  const size_t head = after_next_ == "=" ? 3 : 1;
  while (!next_.empty() && (tokens.size() < head || (after_next_ != "=" && !IsOperation(next_)))) {
    tokens.push_back(Take());
    if (tokens.size() > kMostTokens) break;
  }
  return !tokens.empty();
}

std::string_view AssemblyText::Take() {
  return std::exchange(next_, std::exchange(after_next_, Scan()));
}

std::string_view AssemblyText::Scan() {
  const size_t size = text_.size();
  size_t start = at_;
  for (; start < size; ++start) {
    if (RoleOf(text_[start]) == Role::kSpace) continue;
    if (RoleOf(text_[start]) != Role::kComment) break;
    start = std::min(text_.find('\n', start), size - 1);
  }
  size_t end = start;
  for (bool quoted = false; end < size; ++end) {
    const Role role = RoleOf(text_[end]);
    if (role == Role::kPlain) continue;
    if (role == Role::kQuote) {
      quoted = !quoted;
    } else if (role == Role::kEscape) {
      ++end;
    } else if (!quoted) {
      break;
    }
  }
  at_ = std::min(std::max(end, start + 1), size);  // Punctuation is a token by itself.
  return text_.substr(start, at_ - start);
}

}  // namespace qptr
