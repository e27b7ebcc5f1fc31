// The denoiser's constants. The host and the kernels both include this.
//
// `./dev fit-denoiser` fits the values, and writes them here. Arrays go by wavelet level, finest
// first, unless their comment says otherwise. "The noise" is the variance that a band is expected
// to have from noise alone.
#ifdef __cplusplus
#pragma once
#define FITTED(...) \
  { __VA_ARGS__ }
// An array's values are one list, however many dimensions it has.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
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
typedef struct MeterTuning {
  /// The percentile that stands for the quietest blocks.
  float quiet_percentile FITTED(0.163f);

  // White noise, which one picture shows.

  /// A block looks like white noise while levels 0 and 1 have at most so many times the energy of
  /// its highest frequencies. More lets fine texture pass for noise.
  float white_ratio[2] FITTED(1.25f, 1.7f);
  /// The share of such blocks from which they are believed in full.
  float white_share FITTED(0.06f);
  /// Their percentile that stands for the noise, and a factor that undoes its bias.
  float white_percentile FITTED(0.45f);
  float white_bias FITTED(1.04f);
  /// White noise is at most this many times the lower quartile of all blocks' highest frequencies.
  float white_ceiling FITTED(2.8f);
  /// In video, a block's white noise is at most this many times its change.
  float white_over_change FITTED(0.976f);
  /// The percentile of the highest frequencies that is compared with that. In one picture, white
  /// blocks are doubted if it is under this share of their energy.
  float highest_percentile FITTED(0.05f);
  float white_agreement FITTED(0.25f);
  /// In a picture that is all texture, that percentile counts, times the bias. This share of what
  /// level 0 has more is taken to leak into it.
  float texture_bias FITTED(1.1f);
  float texture_leak FITTED(0.35f);

  // Noise of any colour, which shows as change from frame to frame.

  /// The blocks up to this percentile count as flat. Their median change, times the bias, is the
  /// noise.
  float flat_percentile FITTED(0.25f);
  float change_bias FITTED(1.18f);
  /// The biases of coloured noise. It is uneven, so the filters must allow for more than its
  /// median.
  float coloured_bias[2][3] FITTED(1.75f, 3.22f, 2.06f, 2.5f, 2.2f, 1.75f);
  /// A codec turns strong noise into a few large coefficients, which a median misses. So level 0
  /// gets this further bias, in full where level 1 has this variance and not at all at half of it.
  float sparse_bias FITTED(3.0f);
  float strong_variance FITTED(25.0f);
  /// Where the picture moves, too high an estimate costs texture. That bias is gone once this share
  /// of the picture moves, and is whole up to half of that.
  float sparse_moving_share FITTED(0.3f);
  /// This share of their finest detail is taken off the change, as noise too faint to be seen
  /// there.
  float detail_in_change FITTED(0.0255f);
  /// So is this share where they move: first with motion followed, and then with quality=fast.
  float motion_in_change[2] FITTED(0.0545f, 1.88f);
  /// With quality=fast, a block has moved if its gradients explain this share of its change, or if
  /// its mean changes by so many codes.
  float moving_share FITTED(0.15f);
  float moving_offset FITTED(3.0f);
  /// Noise changes all blocks alike, and motion does not. Trust fades once the median block changes
  /// so many times as much as the flat ones: for luma and chroma, and then with quality=fast.
  float uneven_ratio[2][2] FITTED(3.2f, 3.5f, 3.5f, 3.5f);
  /// Motion inflates the coarser levels, so they count only above this many times the finest.
  float colour_margin[2] FITTED(1.25f, 0.8f);
  /// Noise is at most this many times the energy that the quietest blocks have.
  float own_ceiling FITTED(3.91f);
  /// One brightness has at most this many times the change of the whole picture.
  float brightness_ceiling FITTED(1.0f);
  /// Levels 1 and 2 have at most so many times the noise of the level before.
  float steepest[2][2] FITTED(7.5f, 3.0f, 9.0f, 7.0f);
  /// Levels 3 and 4 are not measured. If level 2 doubles the noise of level 1, each adds this
  /// share.
  float coarse_growth[2] FITTED(1.2f, 1.2f);

  // Coloured noise from one picture, with noise=coloured.

  /// The percentile of the picture's own energy on level 2 that stands for the noise.
  float still_percentile FITTED(0.371f);
  /// The most of that energy that is taken for noise, in 8-bit codes.
  float still_ceiling[2] FITTED(23.1f, 11.5f);
  /// The noise of each level, over that energy.
  float still_profile[2][MOST_LEVELS] FITTED(3.38f, 1.4f, 0.635f, 1.6f, 4.0f, 14.3f, 5.0f, 6.0f,
                                             11.7f, 12.0f);
} MeterTuning;

/// The filter in time, in blend.cl. Each array has the usual values, and then those of
/// quality=fast.
typedef struct BlendTuning {
  /// Weights of the cells one and two away in the window over which a difference is judged.
  float window[2][2] FITTED(0.85f, 0.35f, 0.796f, 0.426f);
  /// How far each band's energy is drawn to the mean of all three. More is calmer, and less sharp.
  float band_pooling[2] FITTED(0.312f, 0.26f);
  /// A difference counts as change above this many times the noise.
  float margin[2][BLEND_LEVELS] FITTED(0.936f, 0.968f, 1.0f, 0.909f, 1.25f, 1.19f, 1.42f, 0.9f);
  /// Where the picture is at rest, change is less likely, and the margin is this many times as
  /// wide.
  float rest_margin FITTED(1.12f);
  /// How fast the history is dropped as change grows, in proportion and with its square.
  float slope[2][BLEND_LEVELS] FITTED(0.423f, 0.771f, 0.64f, 0.394f, 0.838f, 1.72f, 1.94f, 1.0f);
  float curvature[2] FITTED(0.121f, 0.74f);
  /// The share of the change that stays in the result as error.
  float lag[2] FITTED(1.2f, 0.524f);
  /// The change that every frame is assumed to have. More shortens the memory.
  float drift[2] FITTED(0.005f, 0.005f);
  /// A difference this many times under the noise means a repeated frame, which brings nothing new.
  float repeat_ratio[2] FITTED(4.23f, 3.15f);
  /// The share of the change on luma's next coarser level that luma and chroma inherit.
  float guidance[2][2] FITTED(0.634f, 0.25f, 0.48f, 0.106f);
} BlendTuning;

/// The filter in space, in shrink.cl. Likewise.
typedef struct ShrinkTuning {
  /// Weights of the neighbouring cells along an edge and across it, on level 0 and on the others.
  float along[2][2] FITTED(1.6f, 0.66f, 1.16f, 0.508f);
  float across[2][2] FITTED(0.05f, 0.75f, 0.338f, 0.46f);
  /// The energy, over the noise, at which half of a coefficient is removed from luma and chroma.
  float luma_threshold[2][MOST_LEVELS] FITTED(3.75f, 2.75f, 2.9f, 2.8f, 2.5f, 4.49f, 2.35f, 2.41f,
                                              2.5f, 2.5f);
  float chroma_threshold[2][MOST_LEVELS] FITTED(7.5f, 4.95f, 4.68f, 3.0f, 2.5f, 14.9f, 5.62f, 4.68f,
                                                2.31f, 2.5f);
  /// The share of the diagonal band's energy that counts for the two others, and the reverse.
  float from_diagonal[2] FITTED(0.24f, 0.0508f);
  float to_diagonal[2] FITTED(0.2f, 0.0539f);
  /// Detail that luma's next coarser level kept raises the energy of luma and chroma by up to this.
  float guidance[2][2] FITTED(0.13f, 1.5f, 0.153f, 1.2f);
  /// The share of its threshold that a long history still needs. Less keeps more faint texture.
  float settled[2] FITTED(0.58f, 0.676f);
} ShrinkTuning;

/// The second stage of quality=best, in wiener.cl.
typedef struct WienerTuning {
  /// The share of the removed noise that goes back into the guide, and brings faint texture with
  /// it.
  float guide_noise FITTED(0.19f);
  /// The guide's energy, over the noise, at which half of a coefficient is removed.
  float threshold[3] FITTED(1.36f, 1.41f, 2.62f);
  /// As in ShrinkTuning.
  float settled FITTED(0.845f);
  /// The share of the wavelet result in the final one. Each hides the other's faults.
  float wavelet_share FITTED(0.25f);
} WienerTuning;

typedef struct Tuning {
  MeterTuning meter;
  /// See `MotionSearch::Tuning`: damping, switch_margin, still_margin and rest_margin.
  float motion[4] FITTED(0.0941f, 0.0174f, 0.0413f, 0.15f);
  /// How many lobes the window of the sinc filter that moves the history spans. More is sharper.
  float sinc_window FITTED(3.2f);
  BlendTuning blend;
  ShrinkTuning shrink;
  WienerTuning wiener;
  /// A difference between two fields of this share of the noise's sigma is half taken for noise.
  float line_height FITTED(0.4f);
} Tuning;

#ifdef __cplusplus
}  // namespace clcam::denoise
#pragma GCC diagnostic pop
#endif
