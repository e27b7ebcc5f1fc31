// The denoiser's constants. The host and the kernels both include this.
//
// `./dev fit-denoiser` fits the values, and writes them here. Arrays go by wavelet level, finest
// first, unless their comment says otherwise. "The noise" is the variance that a band is expected to
// have from noise alone.
#ifdef __cplusplus
#pragma once
#define FITTED(...) {__VA_ARGS__}
namespace clcam::denoise {
#else
#define FITTED(...)
#endif

enum {
  MOST_LEVELS = 5,   ///< Of the filter in space.
  BLEND_LEVELS = 4,  ///< Of the filter in time.
};

/// Measuring noise, in table.cl. Percentiles are shares of the surveyed blocks, from the quietest.
/// Where an array begins with two entries, they are for luma and for chroma.
typedef struct {
  // White noise, which one picture shows.

  /// A block looks like white noise while levels 0 and 1 have at most so many times the energy of
  /// its highest frequencies. More lets fine texture pass for noise.
  float white_ratio[2] FITTED(1.08f, 3.06f);
  /// The share of such blocks from which they are believed in full.
  float white_share FITTED(0.0615f);
  /// Their percentile that stands for the noise, and a factor that undoes its bias.
  float white_percentile FITTED(0.444f);
  float white_bias FITTED(1.04f);
  /// White noise is at most this many times the lower quartile of all blocks' highest frequencies.
  float white_ceiling FITTED(3.0f);
  /// In a picture that is all texture, this share of what level 0 has above the highest frequencies
  /// is taken to leak into them. The quietest blocks then count, times the bias.
  float texture_leak FITTED(0.39f);
  float texture_bias FITTED(0.923f);
  /// In video, a block's white noise is at most this many times its change.
  float white_over_change FITTED(1.15f);
  /// In one picture, white blocks are doubted if the quietest of all have under this share of theirs.
  float white_agreement FITTED(0.2f);
  /// Motion inflates the estimates below, so they count only above this many times the white noise.
  float colour_margin FITTED(1.5f);

  // Noise of any colour, which shows as change from frame to frame.

  /// The percentile of change that stands for the noise, and the factors that undo its bias.
  float change_percentile FITTED(0.15f);
  float change_bias[2][3] FITTED(1.1f, 1.3f, 1.5f, 2.03f, 3.3f, 3.04f);
  /// Noise cannot exceed the picture's own energy, at this percentile and with these factors.
  float own_percentile FITTED(0.128f);
  float own_bias[2][3] FITTED(1.49f, 1.56f, 0.923f, 2.35f, 2.2f, 1.6f);
  /// A codec carries noise over from frame to frame, so change shows only a part of it. Where the
  /// quietest blocks change by this share of their own energy, change counts so many times more.
  float restless_share FITTED(0.182f);
  float restless_boost[2] FITTED(0.385f, 0.845f);
  /// One brightness has at most this many times the change of the whole picture.
  float brightness_ceiling FITTED(1.5f);
  /// Change below this share of the picture's finest detail is invisible, and may be motion.
  float faint_share[2] FITTED(0.06f, 0.06f);
  /// Noise changes all blocks alike, and motion does not. Trust halves when the median change is
  /// this many times the quietest blocks'.
  float uneven_ratio[2] FITTED(6.42f, 6.0f);
  /// Levels 1 and 2 have at most so many times the noise of the level before.
  float steepest[2][2] FITTED(5.0f, 3.38f, 8.0f, 6.0f);
  /// Levels 3 and 4 are not measured. They continue this power of the growth from level 1 to 2.
  float coarse_growth[2] FITTED(2.6f, 0.7f);

  // Coloured noise from one picture, with noise=coloured.

  /// The percentile of the picture's own energy that stands for the noise.
  float still_percentile FITTED(0.0935f);
  /// The factors that undo its bias.
  float still_bias[2][3] FITTED(17.1f, 2.5f, 0.525f, 1280.0f, 15.2f, 14.5f);
  /// The most variance that is inferred in this way, in 8-bit codes.
  float still_ceiling[2] FITTED(101.0f, 103.0f);
} MeterTuning;

/// The filter in time, in blend.cl. Each array has the usual values, and then those of quality=fast.
typedef struct {
  /// Weights of the cells one and two away in the window over which a difference is judged.
  float window[2][2] FITTED(0.783f, 0.334f, 0.612f, 0.426f);
  /// How far each band's energy is drawn to the mean of all three. More is calmer, and less sharp.
  float band_pooling[2] FITTED(0.26f, 0.26f);
  /// A difference counts as change above this many times the noise.
  float margin[2][BLEND_LEVELS] FITTED(1.03f, 1.1f, 1.0f, 1.1f, 1.04f, 0.905f, 0.692f, 0.846f);
  /// How fast the history is dropped as change grows, in proportion and with its square.
  float slope[2][BLEND_LEVELS] FITTED(1.0f, 1.38f, 1.0f, 0.769f, 1.44f, 2.5f, 1.94f, 1.3f);
  float curvature[2] FITTED(0.157f, 0.74f);
  /// The share of the change that stays in the result as error.
  float lag[2] FITTED(1.13f, 0.708f);
  /// The change that every frame is assumed to have. More shortens the memory.
  float drift[2] FITTED(0.005f, 0.005f);
  /// A difference this many times under the noise means a repeated frame, which brings nothing new.
  float repeat_ratio[2] FITTED(4.23f, 1.06f);
  /// Luma and chroma take at least this much of what luma's next coarser level took from the frame.
  float guidance[2][2] FITTED(0.2f, 0.6f, 0.2f, 0.273f);
} BlendTuning;

/// The filter in space, in shrink.cl. Likewise.
typedef struct {
  /// Weights of the neighbouring cells along an edge and across it, on level 0 and on the others.
  float along[2][2] FITTED(0.769f, 0.66f, 1.28f, 0.508f);
  float across[2][2] FITTED(0.0145f, 0.46f, 0.338f, 0.46f);
  /// The energy, over the noise, at which half of a coefficient is removed from luma and chroma.
  float luma_threshold[2][MOST_LEVELS] FITTED(3.6f, 2.7f, 2.9f, 2.8f, 2.5f, 3.45f, 1.81f, 1.85f, 2.5f, 2.5f);
  float chroma_threshold[2][MOST_LEVELS] FITTED(6.0f, 4.5f, 4.68f, 3.0f, 2.5f, 11.7f, 4.5f, 3.6f, 2.31f, 2.5f);
  /// The share of the diagonal band's energy that counts for the two others, and the reverse.
  float from_diagonal[2] FITTED(0.195f, 0.0858f);
  float to_diagonal[2] FITTED(0.2f, 0.0539f);
  /// Detail that luma's next coarser level kept raises the energy of luma and chroma by up to this.
  float guidance[2][2] FITTED(0.2f, 1.5f, 0.118f, 1.5f);
  /// The share of its threshold that a long history still needs. Less keeps more faint texture.
  float settled[2] FITTED(0.65f, 0.65f);
} ShrinkTuning;

/// The second stage of quality=best, in wiener.cl.
typedef struct {
  /// The share of the removed noise that goes back into the guide, and brings faint texture with it.
  float guide_noise FITTED(0.201f);
  /// The guide's energy, over the noise, at which half of a coefficient is removed.
  float threshold[3] FITTED(1.55f, 1.55f, 2.62f);
  /// As in ShrinkTuning.
  float settled FITTED(0.845f);
  /// The share of the wavelet result in the final one. Each hides the other's faults.
  float wavelet_share FITTED(0.25f);
} WienerTuning;

typedef struct {
  MeterTuning meter;
  /// See `MotionSearch::Tuning`: damping, switch_margin and still_margin.
  float motion[3] FITTED(0.0941f, 0.0174f, 0.0254f);
  /// How many lobes the window of the sinc filter that moves the history spans. More is sharper.
  float sinc_window FITTED(3.2f);
  BlendTuning blend;
  ShrinkTuning shrink;
  WienerTuning wiener;
  /// A difference between two fields of this share of the noise's sigma is half taken for noise.
  float line_height FITTED(0.25f);
} Tuning;

#ifdef __cplusplus
}  // namespace clcam::denoise
#endif
