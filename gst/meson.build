gst_deps = []
foreach name : ['gstreamer', 'gstreamer-base', 'gstreamer-video', 'gstreamer-allocators']
  gst_deps += dependency(name + '-1.0', version: '>= 1.22', required: get_option('gst'),
                         disabler: true, include_type: 'system')
endforeach

plugin_sources = files(
  'aggregator.cpp',
  'buffers.cpp',
  'caps.cpp',
  'color_balance.cpp',
  'context.cpp',
  'element.cpp',
  'memory.cpp',
  'metas.cpp',
  'negotiation.cpp',
  'output.cpp',
  'overlays.cpp',
  'plugin.cpp',
  'properties.cpp',
  'reporting.cpp',
  'results_meta.cpp',
  'roles.cpp',
  'session.cpp',
  'transform.cpp',
  'weaver.cpp',
)

gst_includes = include_directories('include')
plugin = shared_module(
  'gstclcam',
  plugin_sources, unwinder_source,
  include_directories: gst_includes,
  dependencies: [clcam_dep, gst_deps, dependency('dl')],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)

if not is_disabler(plugin)
  install_headers('include/clcam-gst.h')
endif
