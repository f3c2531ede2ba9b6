package model

import "time"

// DiskStatus is ClickHouse's disk use.
type DiskStatus struct {
	UsedBytes uint64 `json:"used_bytes"`
	FreeBytes uint64 `json:"free_bytes"`
}

// Refusal is why batches on one subject were not stored, or why a token was turned away.
type Refusal struct {
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	// Sender is the address that it came from and the machine that it names, as far as they are known.
	Sender string `json:"sender,omitempty"`
	Reason string `json:"reason"`
	Count  uint64 `json:"count"`
}
