package telemetry

// The limits on one batch. Later versions may raise them, and never lower them.
const (
	// MaxBatchBytes leaves room for headers under NATS's default payload limit of 1 MiB.
	MaxBatchBytes  = 1<<20 - 4<<10
	MaxBatchFrames = 65_536
	MaxBatchStats  = 8_192
	MaxBatchEvents = 32_768
	MaxBatchScopes = 32_768
	// MaxScopeNames and MaxScopeThreads bound the distinct ones among a batch's scopes.
	MaxScopeNames   = 8_192
	MaxScopeThreads = 1_024
	// MaxScopeDepth is how many scopes may be open at once on a thread.
	MaxScopeDepth = 256
	// MaxNameBytes bounds the name of a stat, zone or event, a map's key, and each text field of a scope or a run.
	MaxNameBytes = 512
	// MaxTextBytes bounds the value of a label, setting or event attribute.
	MaxTextBytes = 4_096
)

const (
	maxIDBytes    = 64
	maxMapEntries = 4_096
	// maxFrameNumber is 34 years at 1,000 fps, and exact in a browser's numbers.
	maxFrameNumber = 1 << 40
	// maxClockMS is ten years: an offset beyond it is a date sent as a duration.
	maxClockMS = 10 * 365 * 24 * 3600e3
	// maxFrameMS is a day.
	maxFrameMS   = 24 * 3600e3
	maxTargetFPS = 100_000
	minYear      = 1970
	maxYear      = 2200
)
