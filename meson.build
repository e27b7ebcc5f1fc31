project(
  'clcam', 'cpp', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'optimization=2', 'cpp_std=c++20', 'c_std=c11',
                    'warning_level=2'],
)

add_project_arguments('-DCLCAM_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

public_includes = include_directories('xcore/include', 'wrapper/include')
c_api_sources = files('wrapper/buffers.cpp', 'wrapper/catalogue.cpp', 'wrapper/chains.cpp',
                      'wrapper/requests.cpp', 'wrapper/boundary.cpp')

subdir('cl_kernels')
subdir('xcore')
subdir('wrapper')
subdir('gst')
subdir('tools')
if get_option('tests').enabled() or get_option('bench').enabled()
  subdir('tests')
endif
