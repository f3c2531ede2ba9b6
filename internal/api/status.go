package api

import (
	"time"

	"github.com/telemd/telemd/internal/model"
)

// Status is the daemon's account of itself.
type Status struct {
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Problems says in words what is wrong now; it is empty when all is well.
	Problems []string `json:"problems"`

	LiveRuns int `json:"live_runs"`
	Runs     int `json:"runs"`
	// The rates cover the last minute, over every daemon.
	FramesPerSecond  float64 `json:"frames_per_second"`
	BatchesPerSecond float64 `json:"batches_per_second"`

	Queue QueueStatus      `json:"queue"`
	Disk  model.DiskStatus `json:"disk"`
	// RefusedTotal counts the batches and tokens refused in the last 30 days, and Refused lists the newest.
	RefusedTotal uint64          `json:"refused_total"`
	Refused      []model.Refusal `json:"refused"`
}

// Health says whether the daemon's answers are up to date.
type Health struct {
	// Problem says in words why they are not; it is empty if they are.
	Problem string `json:"problem"`
}

// StoreAnswered reports whether the figures that come from ClickHouse are known.
func (s Status) StoreAnswered() bool { return s.Disk.UsedBytes+s.Disk.FreeBytes > 0 }

// QueueStatus describes the batches that are acknowledged and not yet stored.
type QueueStatus struct {
	Batches  uint64 `json:"batches"`
	Bytes    uint64 `json:"bytes"`
	MaxBytes int64  `json:"max_bytes"`
	// LagSeconds is the age of the oldest.
	LagSeconds float64 `json:"lag_seconds"`
	Full       bool    `json:"full"`
	// Blocked says why batches may not reach the daemon although NATS answers.
	Blocked string `json:"blocked,omitempty"`
}
