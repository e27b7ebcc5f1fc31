project(
  'clcam', 'cpp', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'optimization=2', 'cpp_std=c++20', 'c_std=c11',
                    'warning_level=2'],
)

subdir('cl_kernels')
subdir('xcore')
subdir('gst')
