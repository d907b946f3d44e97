#pragma once

namespace barynet {

/// Makes SIGTERM, SIGINT and SIGHUP remove unfinished outputs before they end the process.
void remove_partial_outputs_on_signals();

}  // namespace barynet
