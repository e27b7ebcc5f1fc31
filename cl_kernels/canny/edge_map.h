// Canny's candidates, and which of them are connected.
//
// Two bit maps mark the strong and the weak candidates, 32 pixels to a word. Each run of weak
// pixels in a word is a node of a union-find forest, named after the pair of pixels in which it
// begins. All strong pixels are node 0, and a parent is always smaller than its child, so a run is
// an edge exactly if its root is 0. That takes one pass, however long an edge winds.
#include "kit/shuffles.h"

#define STRONG 0u

/// The bit maps have a margin of words that stay 0: a row above and below, and LANES words between
/// rows. canny.cpp sizes them to match.
typedef struct {
  global uint* bits;  // Each row has its strong words, its weak ones and its hopeful ones.
  global uint* parents;
  int words, pitch, rows;
} EdgeMap;

INLINE EdgeMap edge_map(global uint* bits, global uint* parents, int width, int height) {
  const int words = (width + 31) / 32, pitch = words + LANES;
  return (EdgeMap){bits + 3 * pitch + LANES, parents, words, pitch, height};
}

INLINE global uint* strong_row(EdgeMap map, int y) { return map.bits + 3 * y * map.pitch; }
INLINE global uint* weak_row(EdgeMap map, int y) { return strong_row(map, y) + map.pitch; }
/// The weak pixels that have a candidate next to them. Most of what noise leaves has none.
INLINE global uint* hopeful_row(EdgeMap map, int y) { return weak_row(map, y) + map.pitch; }

/// Numbering starts at 16, which keeps 0 free and vectors of nodes aligned.
INLINE uint node_at(EdgeMap map, int x, int y) { return 16 + 16 * y * map.words + x / 2; }

/// A CPU goes along a row, and would otherwise wait for memory at every run.
INLINE void fetch_nodes_ahead(EdgeMap map, int x, int y) {
  if (SERIAL) fetch_soon((global const uchar*)(map.parents + node_at(map, x + 512, y)));
}

/// The lowest run of set bits.
INLINE uint first_run(uint bits) { return bits & ~(bits + (bits & -bits)); }

/// The node of the run that holds `pixel`, a single bit of `word`.
INLINE uint node_of(EdgeMap map, uint word, uint pixel, int word_x, int y) {
  const uint gaps_below = ~word & (pixel - 1);
  return node_at(map, 32 * word_x + 32 - leading_zeros(gaps_below), y);
}

/// Halves the path as it goes, so that long chains flatten.
INLINE uint find_root(EdgeMap map, uint node) {
  while (node != STRONG) {
    const uint parent = load_shared(map.parents + node);
    if (parent == node || parent == STRONG) return parent;
    const uint grandparent = load_shared(map.parents + parent);
    if (grandparent == parent) return parent;
    atomic_min(map.parents + node, grandparent);
    node = grandparent;
  }
  return STRONG;
}

/// Returns a node of the united set that was its root a moment ago.
INLINE uint unite(EdgeMap map, uint a, uint b) {
  for (;;) {
    a = find_root(map, a);
    b = find_root(map, b);
    if (a == b) return a;
    const uint child = MAX(a, b);
    b = MIN(a, b);
    // If someone else gave the child a parent first, that parent must be united too.
    a = atomic_min(map.parents + child, b);
    if (a == child) return b;
  }
}
