// Resolves #include "..." before the driver sees a source. A program is then one text, which can be
// cached and dumped, and #line directives keep the names and line numbers in build logs true.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace clcam {

struct SourceFile {
  std::string name;
  std::string text;
};

/// Gives the file that `name` means in `includer`, or nothing to leave that line to the compiler.
using FindInclude =
    std::function<std::optional<SourceFile>(const std::string& includer, std::string_view name)>;

/// A file that includes itself, by any route, is skipped the second time. Throws past 16 MiB.
std::string with_includes(const SourceFile& file, const FindInclude& find);

/// Whether any #include is left for the compiler.
bool has_includes(std::string_view source);

/// NVIDIA's compiler ignores #line, and writes "<kernel>:N" for line N of all the code. This puts
/// in the files and lines that the directives in `code` give.
std::string with_true_lines(const std::string& log, std::string_view code);

}  // namespace clcam
