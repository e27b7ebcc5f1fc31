cpp = meson.get_compiler('cpp')
opencv = declare_dependency(
  include_directories: include_directories(get_option('opencv_headers'), is_system: true),
  dependencies: [cpp.find_library('opencv_core'), cpp.find_library('opencv_imgproc')],
)
zimg = dependency('zimg')
support_dep = declare_dependency(
  link_with: static_library('support', 'support/files.cpp', 'support/picture.cpp', 'support/raw.cpp', 'support/running.cpp',
                            dependencies: [clcam_dep, opencv, dependency('stb', include_type: 'system')]),
  include_directories: 'support',
  dependencies: [clcam_dep, opencv, zimg, threads],
)
gst_test_deps = [gst_deps, dependency('gstreamer-check-1.0', include_type: 'system')]
element_dep = declare_dependency(
  sources: get_option('b_sanitize') == 'thread' ? 'support/glib_sync.cpp' : [],
  link_with: static_library('element', 'support/element.cpp', dependencies: [support_dep, gst_test_deps]),
  dependencies: [support_dep, gst_test_deps],
)

if get_option('bench').enabled()
  subdir('bench')
endif
if not get_option('tests').enabled()
  subdir_done()
endif

shared_module('denoise-trial', 'quality/trial.cpp', objects: libclcam.extract_all_objects(recursive: false),
              include_directories: ['../xcore', public_includes, kernel_includes],
              dependencies: core_deps)

gtest = dependency('gtest')
shim = shared_library('shim', 'support/shim.cpp', 'support/take_turns.cpp', dependencies: [threads, dependency('dl')])
native_window = shared_library('nativewindow', 'support/native_window.cpp', link_with: shim)
testing_dep = declare_dependency(
  link_with: [static_library('testing', 'support/quirks.cpp', 'support/testing.cpp', dependencies: [support_dep, gtest]), shim],
  dependencies: [support_dep, gtest],
)

core_tests = files(
  'core/android_test.cpp',
  'core/c_api_test.cpp',
  'core/cache_test.cpp',
  'core/calibration_test.cpp',
  'core/compositor_test.cpp',
  'core/convert_test.cpp',
  'core/debayer_test.cpp',
  'core/denoise_data_test.cpp',
  'core/denoise_raw_test.cpp',
  'core/denoise_test.cpp',
  'core/denoise_video_test.cpp',
  'core/develop_test.cpp',
  'core/device_test.cpp',
  'core/dma_buf_test.cpp',
  'core/enhance_test.cpp',
  'core/every_handler_test.cpp',
  'core/fault_test.cpp',
  'core/filter_test.cpp',
  'core/fixed_point_test.cpp',
  'core/format_test.cpp',
  'core/fuzz_test.cpp',
  'core/gaussian_test.cpp',
  'core/host_memory_test.cpp',
  'core/log_test.cpp',
  'core/lut_test.cpp',
  'core/mask_test.cpp',
  'core/panorama_test.cpp',
  'core/primitives_test.cpp',
  'core/process_test.cpp',
  'core/program_test.cpp',
  'core/property_test.cpp',
  'core/request_test.cpp',
  'core/scale_test.cpp',
  'core/scheduling_test.cpp',
  'core/stabilize_test.cpp',
  'core/statistics_test.cpp',
  'core/tensor_test.cpp',
  'core/texture_test.cpp',
  'core/tonemap_test.cpp',
  'core/tuning_file_test.cpp',
  'core/warp_test.cpp',
)
core = executable(
  'core-tests', core_tests,
  include_directories: '../xcore',
  cpp_args: '-DCLCAM_SOURCE="@0@"'.format(meson.project_source_root()),
  objects: libclcam.extract_objects('device/disk_cache.cpp', 'text.cpp'),
  link_with: native_window,
  dependencies: [testing_dep, opencl, cpp.find_library('opencv_calib3d')],
  override_options: 'optimization=1',
)

element_tests = files(
  'elements/aggregator_test.cpp',
  'elements/application_test.cpp',
  'elements/balance_test.cpp',
  'elements/control_test.cpp',
  'elements/decoder_test.cpp',
  'elements/delay_test.cpp',
  'elements/dma_buf_output_test.cpp',
  'elements/every_element_test.cpp',
  'elements/format_test.cpp',
  'elements/geometry_test.cpp',
  'elements/leak_tracer.cpp',
  'elements/memory_test.cpp',
  'elements/negotiation_test.cpp',
  'elements/raw_test.cpp',
  'elements/recorder_test.cpp',
  'elements/reporting_test.cpp',
  'elements/streaming_test.cpp',
)
elements = executable('element-tests', element_tests, include_directories: gst_includes,
                      dependencies: [testing_dep, element_dep, opencl],
                      override_options: 'optimization=1')

soak = executable('soak', 'soak.cpp', dependencies: element_dep)

test_env = environment({
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_REGISTRY': meson.project_build_root() / 'registry.bin',
  'CLCAM_CACHE_DIR': meson.project_build_root() / 'kernel-cache',
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
})

subdir('ports')

# Most of the time goes into compiling kernels, so the suites are cut into parts for all cores. PoCL
# would compile each kernel a second time for its work-groups' size, which the recipes and the soak cover.
foreach name, suite : {'core': [core, 4], 'elements': [elements, 2]}
  foreach part : range(suite[1])
    test('@0@-@1@'.format(name, part), find_program('env'), suite: name, env: test_env, timeout: 1500,
         args: [f'GTEST_SHARD_INDEX=@part@', 'GTEST_TOTAL_SHARDS=@0@'.format(suite[1]),
                'POCL_WORK_GROUP_SPECIALIZATION=0', suite[0]],
         depends: plugin)
  endforeach
endforeach

test('oclgrind', find_program('oclgrind.sh'), args: core, timeout: 900, priority: 1)
test('recipes', find_program('recipes.sh'), args: [info_tool, demo], env: test_env, timeout: 600,
     workdir: meson.project_source_root(), depends: plugin, priority: -1)
test('python', find_program('/usr/bin/python3'), args: files('python_test.py'), env: test_env, timeout: 600,
     depends: plugin, priority: -1)
test('detector', find_program('/usr/bin/python3'), args: files('detector_test.py'), env: test_env, timeout: 600,
     depends: plugin, priority: -1)
test('footage', find_program('/usr/bin/python3'), args: files('footage_test.py'), env: test_env, timeout: 600,
     depends: plugin, priority: -1)
test('hal-loop', hal_loop, env: test_env, timeout: 300, priority: -1)
test('soak', soak, args: '8000', env: test_env, suite: 'soak', timeout: 300, depends: plugin, priority: -1)
