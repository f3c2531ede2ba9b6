package api

// Sending is what a game needs in order to report to a daemon.
type Sending struct {
	// NATSURL is where games publish. It holds no secret.
	NATSURL  string `json:"nats_url"`
	TokensOn bool   `json:"tokens_on"`
	// Token can only send. It is shown to administrators alone.
	Token string `json:"token,omitempty"`
}
