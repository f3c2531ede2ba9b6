#include "transport.hpp"

namespace telemd::detail {
namespace {

Attempt judge(int status) {
  const std::string answer = "HTTP " + std::to_string(status);
  switch (status) {
    case 200:
    case 201:
    case 202:
      return {Outcome::kAcknowledged, ""};
    case 400:
    case 409:
    case 413:
    case 415:
    case 422:
      return {Outcome::kRefused, "the batch was refused: " + answer};
    case 401:
    case 403:
      return {Outcome::kDenied, "the token was not accepted: " + answer};
    default:
      return {Outcome::kFailed, status <= 0 ? "the server did not answer" : "the server answered " + answer};
  }
}

}  // namespace

Transport make_transport(const telemd_options &options, [[maybe_unused]] const std::string &subject,
                         std::string &error) {
  const bool over_nats = options.nats_url != nullptr && *options.nats_url != '\0';
  if (over_nats == (options.post != nullptr)) {
    error = "set one of nats_url and post";
    return nullptr;
  }
  if (!over_nats) {
    return [post = options.post, user = options.user](std::string_view body) {
      return judge(post(user, body.data(), body.size()));
    };
  }
#ifdef TELEMD_WITH_NATS
  return make_nats_transport(options, subject, error);
#else
  error = "this SDK was built without nats.c; set post, or build it with TELEMD_WITH_NATS";
  return nullptr;
#endif
}

}  // namespace telemd::detail
