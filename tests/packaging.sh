#!/usr/bin/env bash
# Builds programs outside the checkout: against an installed release, also with CMake, and with clcam as a Meson
# subproject. Also cross-compiles the core. It tests what is committed.
#
#   packaging.sh BUILD-FOLDER      from the top of the source tree
set -euo pipefail
source_tree=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

meson dist -C "$1" --no-tests --allow-dirty --formats gztar
tar -xf "$1"/meson-dist/clcam-*.tar.gz -C "$work"
cd "$work"
block() { "$source_tree/tests/code_blocks.sh" "$1" "$source_tree/docs/embedding.md" | grep -z "$2" | tr -d '\0'; }
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
# The manual's own commands and programs, with another prefix and no optimisation.
(
  cd clcam-*/
  block c 'clcam_chain_create' > daemon.c
  block sh 'meson setup' | sed "s|--prefix=/usr/local|--prefix=$work/prefix --libdir=lib -Doptimization=0|" |
    sed 's/^sudo //; s/ && sudo ldconfig//' | bash -e
  LD_LIBRARY_PATH=$work/prefix/lib ./a.out
)
read -ra flags <<< "$(pkg-config --cflags --libs clcam)"
block cpp 'int main' | c++ -std=c++20 -x c++ - "${flags[@]}" -o example
LD_LIBRARY_PATH=prefix/lib ./example
cc -std=c11 -pedantic-errors "$source_tree/wrapper/examples/camera_daemon.c" "${flags[@]}" -o daemon
c++ -std=c++20 "$source_tree/wrapper/examples/hal_loop.cpp" "${flags[@]}" -o hal-loop
LD_LIBRARY_PATH=prefix/lib ./hal-loop
prefix/bin/clcam-info
test -x prefix/lib/clcam-compile
read -ra gst_flags <<< "$(pkg-config --cflags --libs gstreamer-1.0)"
block c 'clcam-gst.h' | cc -std=c11 -Wall -Werror -x c - "${flags[@]}" "${gst_flags[@]}" -o application
LD_LIBRARY_PATH=prefix/lib GST_PLUGIN_PATH=prefix/lib/gstreamer-1.0 GST_REGISTRY=$work/registry.bin ./application

mkdir with-cmake
cp clcam-*/daemon.c with-cmake
block cmake find_package > with-cmake/CMakeLists.txt
cmake -S with-cmake -B with-cmake/build -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build with-cmake/build
with-cmake/build/daemon
GST_PLUGIN_PATH=prefix/lib/gstreamer-1.0 GST_REGISTRY=$work/registry.bin \
  SOURCE='videotestsrc num-buffers=3' SINK=fakesink "$source_tree/pipelines/main-job.sh"

echo "Only public symbols are exported, and only OpenCL 1.2 is imported:"
if nm -DC --defined-only prefix/lib/libclcam.so | grep -vE ' (clcam_|clcam::|.* for clcam::)'; then exit 1; fi
if nm -D --undefined-only prefix/lib/libclcam.so | grep -E 'OPENCL_[23]'; then exit 1; fi

mkdir -p user/subprojects
cp "$source_tree/wrapper/examples/hal_loop.cpp" user
printf '[wrap-git]\nurl = file://%s\nrevision = head\n' "$source_tree" > user/subprojects/clcam.wrap
cat > user/meson.build <<'END'
project('user', 'cpp', default_options: 'cpp_std=c++20')
executable('user', 'hal_loop.cpp', dependencies: dependency('clcam', default_options: 'gst=disabled'))
END
meson setup user/build user --force-fallback-for=clcam -Dbuildtype=plain
meson compile -C user/build
user/build/user
if ldd user/build/user | grep -E 'libglib|libgst'; then exit 1; fi

# The OpenCL headers serve every architecture, and the library stays unresolved.
mkdir -p cross/include
ln -s /usr/include/CL cross/include
printf 'Name: OpenCL\nDescription: headers\nVersion: 1.2\nCflags: -isystem %s\n' "$work/cross/include" > cross/OpenCL.pc
cat > cross/aarch64.ini <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
cpp = 'aarch64-linux-gnu-g++'
pkgconfig = 'pkg-config'
[properties]
pkg_config_libdir = '$work/cross'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
env -u PKG_CONFIG_PATH meson setup cross/build clcam-*/ --cross-file cross/aarch64.ini -Dgst=disabled -Db_lundef=false \
  -Doptimization=0 -Dwerror=true
meson compile -C cross/build clcam
