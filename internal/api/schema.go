package api

// SQLView is one of the views that queries can read.
type SQLView struct {
	Name    string      `json:"name"`
	Columns []SQLColumn `json:"columns"`
}
