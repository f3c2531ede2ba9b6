package api

// Dashboard is a Grafana dashboard that the daemon serves for import.
type Dashboard struct {
	UID         string `json:"uid"`
	Title       string `json:"title"`
	Description string `json:"description"`
	// Plugin is the type of data source that it needs.
	Plugin string `json:"plugin"`
	// File is its name under /api/v1/grafana/dashboards/.
	File string `json:"file"`
}
