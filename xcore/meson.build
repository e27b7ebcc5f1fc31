opencl = dependency('OpenCL')
meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl, required: true)
libdrm = dependency('libdrm', required: get_option('drm'))
threads = dependency('threads')

core_sources = files(
  'device/device.cpp',
  'device/disk_cache.cpp',
  'device/external_memory.cpp',
  'device/kernel.cpp',
  'device/opencl.cpp',
  'device/programs.cpp',
  'device/runtime.cpp',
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
  'handlers/painter.cpp',
  'handlers/parameter.cpp',
  'handlers/registry.cpp',
  'handlers/runner.cpp',
  'operations/convertscale.cpp',
  'operations/filter_taps.cpp',
  'operations/geometry.cpp',
  'operations/scaler.cpp',
  'text.cpp',
)

libclcam = shared_library(
  'clcam',
  core_sources, embedded_kernels,
  include_directories: ['.', 'include'],
  dependencies: [opencl, threads, libdrm, dependency('dl')],
  cpp_args: '-DCLCAM_HAS_DRM=@0@'.format(libdrm.found().to_int()),
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
clcam_dep = declare_dependency(link_with: libclcam, include_directories: 'include')
