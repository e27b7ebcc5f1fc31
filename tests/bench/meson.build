executable('bench', 'main.cpp', 'rows.cpp',
           dependencies: [element_dep, dependency('benchmark'), opencv_cpp.find_library('yuv')])
