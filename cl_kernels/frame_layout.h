// Where a frame's planes lie in their buffers. The host includes this too.

// NOLINTBEGIN(modernize-*): this is also C.
typedef struct {
  unsigned int offsets[4], strides[4];  // In bytes.
  unsigned short width, height, chroma_width, chroma_height;
} FrameLayout;
// NOLINTEND(modernize-*)
