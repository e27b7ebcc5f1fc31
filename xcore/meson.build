opencl = dependency('OpenCL')
meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl, required: true)
libdrm = dependency('libdrm', required: get_option('drm'))
threads = dependency('threads')
parsers = []
has_parsers = true
foreach name : ['yaml-0.1', 'pugixml', 'nlohmann_json']
  parser = dependency(name, required: get_option('parsers'), include_type: 'system')
  parsers += parser
  has_parsers = has_parsers and parser.found()
endforeach
core_deps = [opencl, threads, libdrm, dependency('dl'), has_parsers ? parsers : []]

core_sources = files(
  'device/compile_threads.cpp',
  'device/completions.cpp',
  'device/copy_threads.cpp',
  'device/device.cpp',
  'device/device_buffer.cpp',
  'device/disk_cache.cpp',
  'device/includes.cpp',
  'device/kernel.cpp',
  'device/opencl.cpp',
  'device/pocl_compiler.cpp',
  'device/process.cpp',
  'device/programs.cpp',
  'device/queue.cpp',
  'device/runtime.cpp',
  'device/sharing.cpp',
  'device/tuning.cpp',
  'document.cpp',
  'frames/colorimetry.cpp',
  'frames/device_storage.cpp',
  'frames/dma_buf.cpp',
  'frames/drm_pool.cpp',
  'frames/fence.cpp',
  'frames/format.cpp',
  'frames/frame.cpp',
  'frames/hardware_buffer.cpp',
  'frames/host_memory.cpp',
  'frames/importer.cpp',
  'frames/loans.cpp',
  'frames/overlap.cpp',
  'frames/pool.cpp',
  'frames/slices.cpp',
  'frames/words.cpp',
  'graph/batch.cpp',
  'graph/chain.cpp',
  'graph/graph.cpp',
  'graph/handler.cpp',
  'graph/handler_type.cpp',
  'graph/parameter.cpp',
  'graph/point_map.cpp',
  'graph/repacker.cpp',
  'graph/request_checks.cpp',
  'graph/request_runner.cpp',
  'graph/results.cpp',
  'graph/run.cpp',
  'graph/schedule.cpp',
  'graph/snapshot.cpp',
  'graph/stage.cpp',
  'kit/blender.cpp',
  'kit/calibration.cpp',
  'kit/camera.cpp',
  'kit/colour.cpp',
  'kit/converter.cpp',
  'kit/convolution.cpp',
  'kit/coverage.cpp',
  'kit/coverer.cpp',
  'kit/filter_taps.cpp',
  'kit/fixed_row.cpp',
  'kit/gaussian.cpp',
  'kit/geometry.cpp',
  'kit/image_copier.cpp',
  'kit/layers.cpp',
  'kit/lens.cpp',
  'kit/motion.cpp',
  'kit/painter.cpp',
  'kit/regions.cpp',
  'kit/scaler.cpp',
  'kit/sight.cpp',
  'kit/tile.cpp',
  'kit/warper.cpp',
  'logging.cpp',
  'operations/balance.cpp',
  'operations/canny.cpp',
  'operations/compositor.cpp',
  'operations/convertscale.cpp',
  'operations/convolve.cpp',
  'operations/debayer/controller.cpp',
  'operations/debayer/debayer.cpp',
  'operations/debayer/params.cpp',
  'operations/debayer/shading_table.cpp',
  'operations/debayer/tuning_file.cpp',
  'operations/deinterlace.cpp',
  'operations/denoise/denoise.cpp',
  'operations/denoise/denoiser.cpp',
  'operations/denoise/mosaic_denoiser.cpp',
  'operations/denoise/noise_meter.cpp',
  'operations/denoise/spatial_filter.cpp',
  'operations/denoise/temporal_filter.cpp',
  'operations/denoise/wavelet.cpp',
  'operations/enhance.cpp',
  'operations/lut/cube.cpp',
  'operations/lut/lut.cpp',
  'operations/mask.cpp',
  'operations/median.cpp',
  'operations/overlay.cpp',
  'operations/program/program.cpp',
  'operations/program/user_kernel.cpp',
  'operations/sobel.cpp',
  'operations/stabilize.cpp',
  'operations/statistics.cpp',
  'operations/stitch/matcher.cpp',
  'operations/stitch/seams.cpp',
  'operations/stitch/stitch.cpp',
  'operations/tensor.cpp',
  'operations/tonemap/light.cpp',
  'operations/tonemap/tonemap.cpp',
  'operations/warp.cpp',
  'text.cpp',
)

# Each of our shared objects needs a copy of its own.
unwinder_source = files('unwinder.cpp')

libclcam = shared_library(
  'clcam',
  core_sources, 'operations/registry.cpp', unwinder_source, embedded_kernels, c_api_sources,
  include_directories: ['.', public_includes, kernel_includes],
  # Its threads may outlive a dlclose().
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete'],
  link_depends: 'exports.map',
  dependencies: core_deps,
  cpp_args: ['-DCLCAM_HAS_DRM=@0@'.format(libdrm.found().to_int()),
             '-DCLCAM_HAS_PARSERS=@0@'.format(has_parsers.to_int())],
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
# The library looks for it in its own folder.
pocl_compiler = executable('clcam-compile', 'device/compile_main.cpp', include_directories: ['.', public_includes],
                           dependencies: opencl, install: true, install_dir: get_option('libdir'))
clcam_dep = declare_dependency(link_with: libclcam, include_directories: public_includes)
meson.override_dependency('clcam', clcam_dep)

install_subdir('include/clcam', install_dir: get_option('includedir'))
import('pkgconfig').generate(libclcam, description: 'OpenCL image handlers for camera video')
