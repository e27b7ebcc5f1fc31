install_headers('include/clcam.h')

info_tool = executable('clcam-info', 'info.cpp', dependencies: clcam_dep, install: true,
                       install_rpath: '$ORIGIN/..' / get_option('libdir'))

camera_daemon = executable('camera-daemon', 'examples/camera_daemon.c', dependencies: clcam_dep)
hal_loop = executable('hal-loop', 'examples/hal_loop.cpp', dependencies: clcam_dep,
                      cpp_args: ['-fno-exceptions', '-fno-rtti'])
