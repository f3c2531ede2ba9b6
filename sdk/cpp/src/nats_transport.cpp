#include <nats/nats.h>

#include <memory>

#include "transport.hpp"

namespace telemd::detail {
namespace {

constexpr std::int64_t kTimeoutMs = 5000;

// NatsClient makes a new connection after any failure. The Sender already buffers and backs off, so
// the library's own reconnecting is switched off.
class NatsClient {
 public:
  explicit NatsClient(std::string subject) : subject_(std::move(subject)) {}
  NatsClient(const NatsClient &) = delete;
  NatsClient &operator=(const NatsClient &) = delete;
  ~NatsClient() {
    disconnect();
    natsOptions_Destroy(options_);
  }

  // Returns what is wrong with the options, if anything.
  std::string configure(const telemd_options &given) {
    const std::string_view url = given.nats_url;
    const bool tls = url.rfind("tls://", 0) == 0;
    if (!tls && url.rfind("nats://", 0) != 0) {
      return "nats_url starts with nats:// or tls://; to send over HTTP, set post";
    }
    const bool own_authority = given.ca_file != nullptr && *given.ca_file != '\0';
    const auto quiet = [](natsConnection *, natsSubscription *, natsStatus, void *) {};  // the default prints
    const bool ok = natsOptions_Create(&options_) == NATS_OK &&
                    natsOptions_SetURL(options_, given.nats_url) == NATS_OK &&
                    natsOptions_SetName(options_, "telemd sdk") == NATS_OK &&
                    natsOptions_SetToken(options_, given.token) == NATS_OK &&
                    natsOptions_SetAllowReconnect(options_, false) == NATS_OK &&
                    natsOptions_SetTimeout(options_, kTimeoutMs) == NATS_OK &&
                    natsOptions_SetWriteDeadline(options_, kTimeoutMs) == NATS_OK &&
                    natsOptions_SetErrorHandler(options_, quiet, nullptr) == NATS_OK &&
                    (!(tls || own_authority) || natsOptions_SetSecure(options_, true) == NATS_OK) &&
                    (!own_authority || natsOptions_LoadCATrustedCertificates(options_, given.ca_file) == NATS_OK);
    return ok ? "" : describe(NATS_INVALID_ARG);
  }

  Attempt deliver(std::string_view body) {
    jsErrCode code{};
    natsStatus status = connect();
    if (status == NATS_OK) {
      jsPubOptions publish;
      jsPubOptions_Init(&publish);
      publish.MaxWait = kTimeoutMs;
      status =
          js_Publish(nullptr, stream_, subject_.c_str(), body.data(), static_cast<int>(body.size()), &publish, &code);
    }
    if (status == NATS_OK) {
      return {Outcome::kAcknowledged, ""};
    }
    const std::string reason = describe(status);
    const bool forbidden = connection_ != nullptr && last_status() == NATS_NOT_PERMITTED;
    disconnect();
    if (status == NATS_MAX_PAYLOAD || code == JSStreamMessageExceedsMaximumErr) {
      return {Outcome::kRefused, "the batch was refused: " + reason};
    }
    if (status == NATS_CONNECTION_AUTH_FAILED || forbidden) {
      return {Outcome::kDenied, "the token was not accepted: " + reason};
    }
    return {Outcome::kFailed, reason};
  }

 private:
  static std::string describe(natsStatus status) {
    natsStatus last = NATS_OK;
    const char *detail = nats_GetLastError(&last);
    return std::string("NATS: ") + (last != NATS_OK && detail != nullptr ? detail : natsStatus_GetText(status));
  }

  [[nodiscard]] natsStatus last_status() const { return natsConnection_GetLastError(connection_, nullptr); }

  natsStatus connect() {
    if (stream_ != nullptr && !natsConnection_IsClosed(connection_)) {
      return NATS_OK;
    }
    disconnect();
    const natsStatus status = natsConnection_Connect(&connection_, options_);
    return status == NATS_OK ? natsConnection_JetStream(&stream_, connection_, nullptr) : status;
  }

  void disconnect() {
    jsCtx_Destroy(stream_);
    natsConnection_Destroy(connection_);
    stream_ = nullptr;
    connection_ = nullptr;
  }

  std::string subject_;
  natsOptions *options_ = nullptr;
  natsConnection *connection_ = nullptr;
  jsCtx *stream_ = nullptr;
};

}  // namespace

Transport make_nats_transport(const telemd_options &options, const std::string &subject, std::string &error) {
  auto client = std::make_shared<NatsClient>(subject);
  error = client->configure(options);
  if (!error.empty()) {
    return nullptr;
  }
  return [client](std::string_view body) { return client->deliver(body); };
}

}  // namespace telemd::detail
