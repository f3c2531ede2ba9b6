package model

import "time"

// DiskStatus is ClickHouse's disk use.
type DiskStatus struct {
	UsedBytes uint64 `json:"used_bytes"`
	FreeBytes uint64 `json:"free_bytes"`
}

// Refusal is why batches from one subject were not stored.
type Refusal struct {
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Reason  string    `json:"reason"`
	Count   uint64    `json:"count"`
}
