// Package config reads the daemon's optional YAML file.
package config

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/alert"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
)

// Config is the whole file. docs/configuration.md describes each key.
type Config struct {
	// PublicURL is the daemon's address as people reach it, for links in alerts.
	PublicURL string `yaml:"public_url"`
	// RetentionDays is how long raw frames are kept after they arrive; 0 is for good.
	RetentionDays int `yaml:"retention_days"`
	// RunTimeout is the silence after which a live run becomes final.
	RunTimeout time.Duration `yaml:"run_timeout"`
	Limits     Limits        `yaml:"limits"`
	// AllowOrigins are the sites whose pages may post batches, besides those of --allow-origin.
	AllowOrigins []string `yaml:"allow_origins"`

	Rules    rules.Config `yaml:"rules"`
	Gate     judge.Config `yaml:"gate"`
	Branches model.Idling `yaml:"branches"`
	Aliases  alias.Config `yaml:"aliases"`
	Alerts   alert.Config `yaml:"alerts"`
}

// Limits bound what senders and queries may take. All lie well above real use.
type Limits struct {
	LiveRuns  int `yaml:"live_runs"`
	StatNames int `yaml:"stat_names"`
	QueueMB   int `yaml:"queue_mb"`
	// UploadMB bounds an uploaded capture, after decompression.
	UploadMB      int           `yaml:"upload_mb"`
	QueryTime     time.Duration `yaml:"query_time"`
	QueryMemoryMB int           `yaml:"query_memory_mb"`
	QueryRows     int           `yaml:"query_rows"`
}

// Default is the configuration with no file.
func Default() *Config {
	return &Config{
		RetentionDays: 90,
		RunTimeout:    time.Minute,
		Branches:      model.Idling{Days: 14, Keep: []string{"release*", "*/release*"}},
		Limits: Limits{
			LiveRuns: 20_000, StatNames: 50_000, QueueMB: 8 << 10, UploadMB: 4 << 10,
			QueryTime: 30 * time.Second, QueryMemoryMB: 1 << 10, QueryRows: 2_000_000,
		},
	}
}

// validate returns the first mistake, as a *keyError.
func (c *Config) validate() error {
	if address, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return mistake("write an address such as https://telemd.example.com", "public_url")
	}
	for i, address := range c.AllowOrigins {
		if _, err := access.ParseOrigin(address); err != nil {
			return mistake(err.Error(), "allow_origins", strconv.Itoa(i))
		}
	}
	if c.RetentionDays < 0 {
		return mistake("give a number of days, or 0 to keep frames for good", "retention_days")
	}
	if days := c.Branches.Days; days < 0 || days > 36500 {
		return mistake("give a number of days up to 36500, or 0 to list every branch for good", "branches", "idle_days")
	}
	for i, source := range c.Branches.Keep {
		if _, err := pattern.Text(source); err != nil {
			return mistake(err.Error(), "branches", "keep", strconv.Itoa(i))
		}
	}
	if c.RunTimeout < time.Second {
		return mistake("give at least 1s, since games send a batch a second", "run_timeout")
	}
	if c.Limits.QueryTime < time.Second || c.Limits.QueryTime > time.Hour {
		return mistake("give from 1s to 1h", "limits", "query_time")
	}
	for _, limit := range []struct {
		key         string
		value, most int
	}{
		{"live_runs", c.Limits.LiveRuns, 1e7}, {"stat_names", c.Limits.StatNames, 1e7}, {"queue_mb", c.Limits.QueueMB, 1e8},
		{"upload_mb", c.Limits.UploadMB, 1e8}, {"query_memory_mb", c.Limits.QueryMemoryMB, 4096}, {"query_rows", c.Limits.QueryRows, 1e9},
	} {
		if limit.value < 1 || limit.value > limit.most {
			return mistake(fmt.Sprintf("give from 1 to %d", limit.most), "limits", limit.key)
		}
	}
	return cmp.Or(
		within("rules", c.Rules.Validate()),
		within("gate", c.Gate.Validate()),
		within("aliases", c.Aliases.Validate()),
		within("alerts", c.Alerts.Complete()),
	)
}
