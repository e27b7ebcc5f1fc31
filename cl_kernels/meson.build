embedded_kernels = custom_target(
  input: files(
    'colour.h',
    'convert.cl',
    'image.h',
    'lanes.h',
    'paint.h',
    'pixel.h',
    'scale.cl',
    'tile.h',
    'upsample.h',
  ),
  output: 'embedded_kernels.cpp',
  command: [find_program('embed.sh'), '@INPUT@'],
  capture: true,
)
