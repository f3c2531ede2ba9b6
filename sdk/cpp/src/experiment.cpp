#include "experiment.hpp"

#include <cstdlib>

#include "limits.hpp"
#include "wire.hpp"

#ifdef _MSC_VER
#pragma warning(disable : 4996)  // for getenv
#endif

namespace telemd::detail {
namespace {

const char *variable_or(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

[[maybe_unused]] void redirect(telemd_options &options, const char *nats_url) {
  const std::string_view url = view(nats_url, kMaxTextBytes);
  if (url == view(options.nats_url, kMaxTextBytes)) {
    return;
  }
  options.nats_url = nats_url;
  options.post = nullptr;
  options.token = nullptr;  // the game's own is for its own daemon
  if (url.rfind("tls://", 0) != 0) {
    options.ca_file = nullptr;  // which would turn TLS on
  }
}

}  // namespace

telemd_options with_experiment(telemd_options options) {
  const char *id = variable_or("TELEMD_RUN_ID", nullptr);
  if (id == nullptr) {
    return options;
  }
  telemd_run &run = options.run;
  run.id = id;
  run.game = variable_or("TELEMD_GAME", run.game);
  run.build = variable_or("TELEMD_BUILD", run.build);
  run.config = variable_or("TELEMD_CONFIG", run.config);
  run.kind = variable_or("TELEMD_KIND", run.kind);
#ifdef TELEMD_WITH_NATS
  redirect(options, variable_or("TELEMD_NATS_URL", options.nats_url));
#endif
  options.token = variable_or("TELEMD_TOKEN", options.token);
  return options;
}

}  // namespace telemd::detail
