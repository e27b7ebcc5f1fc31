install_headers('include/clcam.h')
foreach name : ['clcamConfig.cmake', 'clcamConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, install_dir: get_option('libdir') / 'cmake' / 'clcam',
                 configuration: {'version': meson.project_version(),
                                 'libdir': get_option('prefix') / get_option('libdir'),
                                 'includedir': get_option('prefix') / get_option('includedir')})
endforeach

info_tool = executable('clcam-info', 'info.cpp', dependencies: clcam_dep, install: true,
                       install_rpath: '$ORIGIN/..' / get_option('libdir'))

camera_daemon = executable('camera-daemon', 'examples/camera_daemon.c', dependencies: clcam_dep)
hal_loop = executable('hal-loop', 'examples/hal_loop.cpp', dependencies: clcam_dep,
                      cpp_args: ['-fno-exceptions', '-fno-rtti'])
