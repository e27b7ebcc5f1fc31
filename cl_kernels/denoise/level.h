// One level of a wavelet filter, as the host describes it to wavelet.h. Both include this.
#ifdef __cplusplus
#pragma once
namespace clcam::denoise {
#endif

typedef struct {
  int number;       ///< 0 is the finest.
  int grid;         ///< Of its picture. Its cells are the samples of the next grid.
  int is_coarsest;  ///< If so, there is neither a coarser result nor a guide.
  int guide_grid;   ///< That of the next coarser level's cells.
  int tile_rows;    ///< Rows of cells in a tile, up to TILE_ROWS.
  int tiles;
  float gains[2];  ///< The squares of the strengths of luma and chroma. They scale the noise.
} Level;

#ifdef __cplusplus
}  // namespace clcam::denoise
#endif
