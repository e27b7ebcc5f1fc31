gst_deps = []
foreach name : ['gstreamer', 'gstreamer-base', 'gstreamer-video', 'gstreamer-allocators']
  gst_deps += dependency(name + '-1.0', version: '>= 1.22', required: get_option('gst'),
                         disabler: true, include_type: 'system')
endforeach

plugin_sources = files(
  'buffers.cpp',
  'caps.cpp',
  'context.cpp',
  'element.cpp',
  'memory.cpp',
  'metas.cpp',
  'negotiation.cpp',
  'output.cpp',
  'plugin.cpp',
  'properties.cpp',
  'reporting.cpp',
  'session.cpp',
)

plugin = shared_module(
  'gstclcam',
  plugin_sources, unwinder_source,
  dependencies: [clcam_dep, gst_deps, dependency('dl')],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
