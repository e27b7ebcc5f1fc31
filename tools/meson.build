demo = executable(
  'demo', 'demo.cpp',
  dependencies: [gst_deps, dependency('gstreamer-app-1.0', required: get_option('gst'),
                                      disabler: true, include_type: 'system')],
)
