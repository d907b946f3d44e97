#pragma once

#include "barynet/basis/blend.hpp"

namespace barynet {

// The partitions of unity that blend local interpolants. Each adds a site's row to a blend.

/// Lemma 4: the patch of each Delaunay vertex, by that vertex's weight.
void add_patch_row(MatrixView points, const Sites& sites, Index site, Blend& blend);
/// How many of a vertex's neighbours, itself included, form its patch. 0 in one dimension, where
/// the patches need no list of their own.
[[nodiscard]] Index patch_size(Index dimension);

/// Remark 2: each sample within the site's radius, by a weight that falls to 0 there. `near` lists
/// the neighbours of the site's place in row `list`. Unless that is `whole`, with every sample in
/// it, it may end too soon: then nothing is added, and the result is false.
[[nodiscard]] bool add_cover_row(MatrixView points, const Sites& sites, Index site,
                                 const Neighbours& near, Index list, bool whole, Blend& blend);
/// A list this long is enough for most sites.
[[nodiscard]] Index usual_cover_size(Index dimension);

}  // namespace barynet
