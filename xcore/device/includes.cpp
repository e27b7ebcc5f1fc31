#include "device/includes.hpp"

#include <algorithm>
#include <regex>
#include <utility>
#include <vector>

#include "clcam/error.hpp"
#include "text.hpp"

namespace clcam {
namespace {

constexpr std::size_t most_bytes = 16 << 20;

/// Calls `visit` with each line and, for a preprocessor directive, with what follows its '#'.
template <class Visit>
// NOLINTNEXTLINE(misc-no-recursion): as deep as the headers nest.
void for_each_line(std::string_view text, const Visit& visit) {
  bool in_comment = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const bool is_directive = !in_comment && trimmed(line).starts_with('#');
    visit(line, is_directive ? trimmed(trimmed(line).substr(1)) : "");
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string_view pair = line.substr(i, 2);
      if (!in_comment && pair == "//") break;
      if (pair != (in_comment ? "*/" : "/*")) continue;
      in_comment = !in_comment;
      ++i;
    }
  }
}

bool is_pragma_once(std::string_view directive) {
  return directive.starts_with("pragma") &&
         trimmed(directive.substr(std::size("pragma") - 1)) == "once";
}

class Expander {
 public:
  explicit Expander(const FindInclude& find) : find_(find) {}

  // NOLINTBEGIN(misc-no-recursion): as deep as the headers nest.
  void append(const SourceFile& file) {
    if (file.text.empty() || std::ranges::count(open_files_, file.name) > 0) return;
    open_files_.push_back(file.name);
    int number = 0;
    bool ends_branch = false;
    // The compiler sees one file, so "#pragma once" becomes a guard.
    bool is_guarded = false;
    for_each_line(file.text, [&](std::string_view, std::string_view directive) {
      is_guarded |= is_pragma_once(directive);
    });
    const std::string guard = text("CLCAM_ONCE_", std::hash<std::string>{}(file.name));
    if (is_guarded) result += text("#ifndef ", guard, "\n#define ", guard, '\n');
    mark_line(1, file);
    for_each_line(file.text, [&](std::string_view line, std::string_view directive) {
      ++number;
      if (const auto included = find_included(file, directive)) {
        append(*included);
        // The rest of the line may open a comment.
        mark_line(number, file);
        result.append(line.substr(line.find('"', line.find('"') + 1) + 1)) += '\n';
      } else {
        result.append(is_pragma_once(directive) ? "" : line) += '\n';
        // The #line directives in a branch that was not taken have had no effect.
        ends_branch |= directive.starts_with("el") || directive.starts_with("endif");
        if (!trimmed(line).ends_with('\\') && std::exchange(ends_branch, false))
          mark_line(number + 1, file);
      }
    });
    if (is_guarded) result += "#endif\n";
    if (result.size() > most_bytes) {
      fail(Errc::limit, "with its includes, ", file.name, " is past the limit of 16 MiB");
    }
    open_files_.pop_back();
  }
  // NOLINTEND(misc-no-recursion)

  std::string result;

 private:
  [[nodiscard]] std::optional<SourceFile> find_included(const SourceFile& file,
                                                        std::string_view directive) const {
    if (!directive.starts_with("include")) return std::nullopt;
    const std::string_view rest = trimmed(directive.substr(std::size("include") - 1));
    const auto end = rest.find('"', 1);
    if (!rest.starts_with('"') || end == std::string_view::npos) return std::nullopt;
    return find_(file.name, rest.substr(1, end - 1));
  }

  void mark_line(int number, const SourceFile& file) {
    // A file's name must not be able to end the string or the line.
    std::string name = file.name;
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\' || c == '?'; }, '_');
    result += text("#line ", number, " \"", name, "\"\n");
  }

  const FindInclude& find_;
  std::vector<std::string> open_files_;
};

}  // namespace

std::string with_includes(const SourceFile& file, const FindInclude& find) {
  Expander expander(find);
  expander.append(file);
  return std::move(expander.result);
}

bool has_includes(std::string_view source) {
  bool found = false;
  for_each_line(source, [&found](std::string_view, std::string_view directive) {
    found |= directive.starts_with("include");
  });
  return found;
}

std::string with_true_lines(const std::string& log, std::string_view code) {
  std::vector<std::string> places{""};
  std::string file = "source";
  int number = 1;
  const std::regex mark(R"re(line (\d{1,9})(?: "(.*)")?)re");
  for_each_line(code, [&](std::string_view, std::string_view directive) {
    places.push_back(text(file, ':', number++));
    std::match_results<std::string_view::const_iterator> parts;
    if (!directive.starts_with("line") ||
        !std::regex_match(directive.begin(), directive.end(), parts, mark))
      return;
    number = std::stoi(parts[1]);
    if (parts[2].matched) file = parts[2];
  });
  const std::regex place(R"(<kernel>:(\d{1,9}))");
  std::string result;
  auto rest = log.begin();
  for (std::smatch found; std::regex_search(rest, log.end(), found, place);
       rest = found[0].second) {
    const std::size_t line = std::stoi(found[1]);
    result += found.prefix().str() + (line < places.size() ? places[line] : found.str());
  }
  return result.append(rest, log.end());
}

}  // namespace clcam
