#pragma once

#include <string>

#include "telemd/telemd.h"

namespace telemd::detail {

// Run is a telemd_run, checked and encoded once for all its batches.
struct Run {
  explicit Run(const telemd_run &run);

  std::string id;
  std::string subject;
  std::string message;
  std::string error;  // why a daemon would refuse it, or empty
};

}  // namespace telemd::detail
