opencl = dependency('OpenCL')
meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl, required: true)
libdrm = dependency('libdrm', required: get_option('drm'))
threads = dependency('threads')

core_sources = files(
  'chain/chain.cpp',
  'chain/graph.cpp',
  'device/device.cpp',
  'device/disk_cache.cpp',
  'device/external_memory.cpp',
  'device/kernel.cpp',
  'device/opencl.cpp',
  'device/programs.cpp',
  'device/runtime.cpp',
  'device/scratch.cpp',
  'device/waiter.cpp',
  'frames/block.cpp',
  'frames/colorimetry.cpp',
  'frames/dma_buf.cpp',
  'frames/drm_pool.cpp',
  'frames/format.cpp',
  'frames/frame.cpp',
  'frames/importer.cpp',
  'frames/loans.cpp',
  'frames/pool.cpp',
  'handlers/batch.cpp',
  'handlers/colour.cpp',
  'handlers/converter.cpp',
  'handlers/handler.cpp',
  'handlers/image_stage.cpp',
  'handlers/painter.cpp',
  'handlers/parameter.cpp',
  'handlers/registry.cpp',
  'handlers/runner.cpp',
  'operations/canny.cpp',
  'operations/convertscale.cpp',
  'operations/convolution.cpp',
  'operations/convolve.cpp',
  'operations/cube.cpp',
  'operations/debayer.cpp',
  'operations/denoise.cpp',
  'operations/denoise_history.cpp',
  'operations/denoise_noise.cpp',
  'operations/denoise_shrink.cpp',
  'operations/filter_taps.cpp',
  'operations/geometry.cpp',
  'operations/lens.cpp',
  'operations/light.cpp',
  'operations/lut.cpp',
  'operations/median.cpp',
  'operations/program.cpp',
  'operations/scaler.cpp',
  'operations/sobel.cpp',
  'operations/tonemap.cpp',
  'operations/user_kernel.cpp',
  'operations/warp.cpp',
  'operations/warper.cpp',
  'text.cpp',
)

libclcam = shared_library(
  'clcam',
  core_sources, embedded_kernels, c_api_sources,
  include_directories: ['.', public_includes],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: [opencl, threads, libdrm, dependency('dl')],
  cpp_args: '-DCLCAM_HAS_DRM=@0@'.format(libdrm.found().to_int()),
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
clcam_dep = declare_dependency(link_with: libclcam, include_directories: public_includes)
meson.override_dependency('clcam', clcam_dep)

install_subdir('include/clcam', install_dir: get_option('includedir'))
import('pkgconfig').generate(libclcam, description: 'OpenCL image handlers for camera video')
