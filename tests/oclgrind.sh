#!/usr/bin/env bash
# Runs the kernels under Oclgrind, and fails if it sees a bad access, a race or a misuse of the API.
#
#   oclgrind.sh CORE-TESTS
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo /usr/lib/oclgrind/liboclgrind-rt-icd.so > "$work/oclgrind.icd"

# Oclgrind is not thread-safe, so the test layer lets one thread into it at a time.
export CLCAM_TEST_TAKE_TURNS=1
# It cannot load the ETC2 encoder, for lack of LLVM's noalias.scope.decl.
tests='*GivesTheSameBytesForAnyLayout*:EveryKernel.*:*AgreesWithOtherDrivers*:Texture.*:*EveryTexture*-*/etc2'
status=0
env -u CLCAM_DEVICE OCL_ICD_VENDORS="$work" CLCAM_CACHE_DIR=/dev/null OCLGRIND_LOG="$work/log" \
  OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_CONSTANT_MEM_SIZE=1024 OCLGRIND_MAX_ERRORS=10 \
  "$1" --gtest_filter="$tests" || status=1
if [ -s "$work/log" ]; then
  cat "$work/log"
  status=1
fi
exit "$status"
