executable('bench', 'contenders.cpp', 'limits.cpp', 'main.cpp', 'report.cpp', 'rows.cpp',
           include_directories: '../../xcore',
           dependencies: [element_dep, opencl, dependency('benchmark'), cpp.find_library('yuv')])
