package model

// SQLView is one of the views that queries can read.
type SQLView struct {
	Name    string      `json:"name"`
	Columns []SQLColumn `json:"columns"`
}

// SQLColumn is a column's name and ClickHouse type.
type SQLColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}
