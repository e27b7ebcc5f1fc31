bench_dep = declare_dependency(
  link_with: static_library('contenders', 'contenders.cpp', 'rows.cpp', dependencies: element_dep),
  dependencies: [element_dep, cpp.find_library('yuv')],
)
executable('bench', 'limits.cpp', 'main.cpp', 'report.cpp', include_directories: '../../xcore',
           dependencies: [bench_dep, opencl, dependency('benchmark')])
executable('streams', 'streams.cpp', dependencies: bench_dep)
