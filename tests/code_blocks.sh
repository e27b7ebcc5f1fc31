#!/usr/bin/env bash
# Prints the fenced blocks of one language from Markdown files, each ended by a NUL byte.
#
#   code_blocks.sh LANGUAGE FILE...
set -euo pipefail
fence='```'
sed -n "/^$fence$1\$/,/^$fence\$/{/^$fence$1\$/d;s/^$fence\$/\x00/;p}" "${@:2}"
