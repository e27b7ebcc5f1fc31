# A second libclcam with three more operations. The plugin and the C API are the very objects of the
# product, which shows that an operation needs no edit in gst/ or wrapper/.
longer_registry = custom_target(
  input: '../../xcore/operations/registry.cpp', output: 'registry.cpp', capture: true,
  command: ['sed', 's/X(debayer)/X(debayer) X(mix) X(rowsums) X(trail)/', '@INPUT@'],
)
more_kernels = custom_target(input: [kernel_files, 'cl_kernels/ports.cl'], output: 'embedded_kernels.cpp',
                             command: embed, capture: true)
longer_library = shared_library(
  'clcam', 'operations.cpp', longer_registry, more_kernels,
  objects: libclcam.extract_objects(core_sources, unwinder_source, c_api_sources),
  include_directories: ['../../xcore', public_includes, kernel_includes],
  dependencies: core_deps,
  version: meson.project_version(),
  override_options: 'optimization=0',
)
port_tests = executable('port-tests', 'ports_test.cpp', dependencies: [testing_dep, element_dep],
                        override_options: 'optimization=0')
test('ports', find_program('env'), args: ['LD_PRELOAD=' + longer_library.full_path(),
                                          'GST_REGISTRY=' + meson.current_build_dir() / 'registry.bin', port_tests],
     suite: 'ports', env: test_env, depends: [plugin, longer_library], timeout: 600)
