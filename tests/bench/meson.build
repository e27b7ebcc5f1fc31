bench_dep = declare_dependency(
  link_with: static_library('contenders', 'contenders.cpp', 'rows.cpp', 'stream_rows.cpp',
                            dependencies: [element_dep, dependency('stb', include_type: 'system')]),
  dependencies: [element_dep, cpp.find_library('yuv')],
)
executable('bench', 'limits.cpp', 'main.cpp', 'report.cpp', include_directories: '../../xcore',
           dependencies: [bench_dep, opencl, dependency('benchmark')])
executable('streams', 'streams.cpp', dependencies: bench_dep)
