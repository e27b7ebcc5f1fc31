// One level of a wavelet filter, as the host describes it to wavelet.h. Both include this.
#include "kit/layer_layout.h"
#ifdef __cplusplus
#pragma once
namespace clcam::denoise {
#endif

typedef struct {
  int number;       ///< 0 is the finest.
  int grid;         ///< Of its picture. Its cells are the samples of the next grid.
  int is_coarsest;  ///< If so, there is neither a coarser result nor a guide.
  int guide_grid;   ///< That of the next coarser level's cells.
  Tiling tiling;    ///< Of its cells. A tile may have fewer rows than TILE_ROWS.
  /// The squares of the strengths, which scale the noise.
  float luma_gain, chroma_gain;
} Level;

#ifdef __cplusplus
}  // namespace clcam::denoise
#endif
