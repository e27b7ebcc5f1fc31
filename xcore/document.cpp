#include "document.hpp"

#if CLCAM_HAS_PARSERS
#include <yaml.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#endif

#include <memory>

#include "clcam/error.hpp"
#include "text.hpp"

namespace clcam {

#if CLCAM_HAS_PARSERS

namespace {

/// Converts the parsers' trees. YAML's aliases can make a small file endless, hence the limits.
class Builder {
 public:
  // NOLINTBEGIN(misc-no-recursion): no deeper than count() allows.
  DocumentNode from(yaml_document_t& document, int index, int depth) {
    count(depth);
    const yaml_node_t& given = *yaml_document_get_node(&document, index);
    DocumentNode node;
    if (given.type == YAML_SCALAR_NODE) {
      node.text.assign(given.data.scalar.value, given.data.scalar.value + given.data.scalar.length);
      nodes_ += node.text.size() / bytes_per_node;
    } else if (given.type == YAML_SEQUENCE_NODE) {
      const auto& items = given.data.sequence.items;
      for (const auto* item = items.start; item != items.top; ++item)
        node.children.push_back(from(document, *item, depth + 1));
    } else {
      const auto& pairs = given.data.mapping.pairs;
      for (const auto* pair = pairs.start; pair != pairs.top; ++pair) {
        node.children.push_back(from(document, pair->value, depth + 1));
        node.children.back().key = from(document, pair->key, depth + 1).text;
      }
    }
    return node;
  }

  DocumentNode from(const nlohmann::ordered_json& given, int depth) {
    count(depth);
    if (given.is_primitive())
      return {{}, given.is_string() ? given.get<std::string>() : given.dump(), {}};
    DocumentNode node;
    for (const auto& item : given.items()) {
      node.children.push_back(from(item.value(), depth + 1));
      if (given.is_object()) node.children.back().key = item.key();
    }
    return node;
  }

  DocumentNode from(const pugi::xml_node& given, int depth) {
    count(depth);
    // OpenCV calls the items of a list "_".
    DocumentNode node{
        given.name() == std::string_view("_") ? "" : given.name(), given.text().get(), {}};
    for (const pugi::xml_node& child : given.children()) {
      if (child.type() == pugi::node_element) node.children.push_back(from(child, depth + 1));
    }
    return node;
  }
  // NOLINTEND(misc-no-recursion)

 private:
  static constexpr std::size_t bytes_per_node = sizeof(DocumentNode);

  void count(int depth) {
    if (depth > 64 || ++nodes_ > 2'000'000) {
      fail(Errc::limit, "it is past the limit of 64 levels or two million values");
    }
  }

  std::size_t nodes_ = 0;
};

DocumentNode parse_yaml(std::string contents) {
  // OpenCV begins its files with "%YAML:1.0", which is no valid directive. It becomes a comment.
  if (const auto at = contents.find("%YAML"); at != std::string::npos) contents[at] = '#';
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::shared_ptr<yaml_parser_t> parser_owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(contents.data()),
                               contents.size());
  yaml_document_t document;
  if (yaml_parser_load(&parser, &document) == 0) {
    if (parser.error == YAML_READER_ERROR) {
      const auto read = std::string_view(contents).substr(0, parser.problem_offset);
      fail(Errc::invalid_argument, "line ", std::ranges::count(read, '\n') + 1,
           " is not UTF-8 text");
    }
    const bool tab = parser.error == YAML_SCANNER_ERROR && *parser.buffer.pointer == '\t';
    fail(Errc::invalid_argument, "it is not valid YAML: line ", parser.problem_mark.line + 1, ": ",
         tab                         ? "YAML is indented with spaces, not tabs"
         : parser.problem != nullptr ? parser.problem
                                     : "out of memory");
  }
  const std::shared_ptr<yaml_document_t> document_owner(&document, yaml_document_delete);
  return yaml_document_get_root_node(&document) != nullptr ? Builder().from(document, 1, 0)
                                                           : DocumentNode();
}

DocumentNode parse_json(const std::string& contents) try {
  constexpr bool allows_comments = true;  // OpenCV writes them.
  return Builder().from(nlohmann::ordered_json::parse(contents, nullptr, true, allows_comments), 0);
} catch (const nlohmann::json::exception& error) {
  fail(Errc::invalid_argument, "it is not valid JSON: ", error.what());
}

DocumentNode parse_xml(const std::string& contents) {
  pugi::xml_document document;
  if (const auto result = document.load_buffer(contents.data(), contents.size()); !result) {
    fail(Errc::invalid_argument, "it is not valid XML: byte ", result.offset, ": ",
         result.description());
  }
  return Builder().from(document.document_element(), 0);
}

}  // namespace

DocumentNode read_document(const std::string& path) {
  constexpr std::size_t most_bytes = 16 << 20;
  const std::string contents = read_file(path, most_bytes);
  const std::string name = lower_case(path);
  try {
    if (name.ends_with(".xml")) return parse_xml(contents);
    return name.ends_with(".json") ? parse_json(contents) : parse_yaml(contents);
  } catch (const Error& error) {
    const bool is_binary = contents.find('\0') != std::string::npos;
    fail(
        error.cause(), path, ": ",
        is_binary ? "it is binary or UTF-16; save it as YAML, XML or JSON in UTF-8" : error.what());
  }
}

#else

DocumentNode read_document(const std::string& path) {
  fail(Errc::unsupported, "cannot read ", path, ": clcam was built without -Dparsers");
}

#endif

}  // namespace clcam
