#pragma once

#include "telemd/telemd.h"

namespace telemd::detail {

// Returns the options as the variables of `telemd ab`, `bisect` or `tune` change them, so that a game
// needs no code to take part. The result points into the environment.
telemd_options with_experiment(telemd_options options);

}  // namespace telemd::detail
