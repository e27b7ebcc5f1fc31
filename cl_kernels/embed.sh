#!/bin/sh
# Prints C++ that holds the given kernel files as strings, named by their paths below cl_kernels/.
set -eu
echo '#include "device/programs.hpp"'
echo 'std::span<const clcam::EmbeddedFile> clcam::embedded_files() {'
echo '  static constexpr EmbeddedFile files[] = {'
for file; do
  printf '{"%s", R"embedded(' "${file##*cl_kernels/}"
  cat "$file"
  echo ')embedded"},'
done
echo '  };'
echo '  return files;'
echo '}'
