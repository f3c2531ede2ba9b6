package api

// ExportRequest asks for a run, or a stretch of it, as a file.
type ExportRequest struct {
	// Format is trace, the default, or csv.
	Format string `json:"format,omitempty"`
	// Stat holds names, in which * stands for any text. Without it, every stat comes.
	Stat []string `json:"stat,omitempty"`
	// FromMS and ToMS are on the run's own clock, and keep the frames that reach between them. A ToMS of 0 means the end.
	FromMS float64 `json:"from_ms,omitempty"`
	ToMS   float64 `json:"to_ms,omitempty"`
}
