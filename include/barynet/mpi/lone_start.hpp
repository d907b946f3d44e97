#pragma once

namespace barynet {

/// Call it before MPI_Init. Without a launcher there is one rank, which needs no daemon and no
/// network, so this sets the variables that skip them. The user's own settings stand.
void shorten_lone_start();

}  // namespace barynet
