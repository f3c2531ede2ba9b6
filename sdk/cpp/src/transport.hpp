#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "telemd/telemd.h"

namespace telemd::detail {

enum class Outcome {
  kAcknowledged,
  kFailed,   // worth another try
  kDenied,   // until somebody changes the daemon's tokens
  kRefused,  // these bytes can never be accepted
};

struct Attempt {
  Outcome outcome;
  std::string reason;
};

// A Transport makes one attempt to deliver a batch.
using Transport = std::function<Attempt(std::string_view body)>;

// These return no transport, and set error, if the options cannot work. They connect when first used.
Transport make_transport(const telemd_options &options, const std::string &subject, std::string &error);
Transport make_nats_transport(const telemd_options &options, const std::string &subject, std::string &error);

}  // namespace telemd::detail
