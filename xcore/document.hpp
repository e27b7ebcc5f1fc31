// YAML, JSON and XML files as one kind of tree.
#pragma once

#include <string>
#include <vector>

namespace clcam {

struct DocumentNode {
  std::string key;   ///< Empty for an item of a list.
  std::string text;  ///< Of a scalar, as it is written.
  std::vector<DocumentNode> children;
};

/// A name that ends in .xml or .json, in any letter case, says which it is. Any other is YAML, of
/// which the first document is read. Throws with the place of a syntax error.
DocumentNode read_document(const std::string& path);

}  // namespace clcam
