executable('bench', 'main.cpp', 'rows.cpp',
           dependencies: [element_dep, dependency('benchmark'), cpp.find_library('yuv')])
