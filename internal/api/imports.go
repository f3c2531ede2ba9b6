package api

import "time"

// ImportRequest says what an uploaded capture is. Its set fields beat the file's own metadata.
type ImportRequest struct {
	// Name is the file's name, which may hold the game and the start time.
	Name        string    `json:"name,omitempty"`
	Game        string    `json:"game,omitempty"`
	Build       string    `json:"build,omitempty"`
	BuildTime   time.Time `json:"build_time,omitzero"`
	Branch      string    `json:"branch,omitempty"`
	Commit      string    `json:"commit,omitempty"`
	BuildConfig string    `json:"build_config,omitempty"`
	Kind        string    `json:"kind,omitempty"`
	Device      string    `json:"device,omitempty"`
	Machine     string    `json:"machine,omitempty"`
	Scenario    string    `json:"scenario,omitempty"`
	Config      string    `json:"config,omitempty"`
	TargetFPS   float64   `json:"target_fps,omitempty"`
	Zone        string    `json:"zone,omitempty"`
	// Process picks, by name or id, from a file that holds several.
	Process string `json:"process,omitempty"`
	// FrameColumn names the frame times in a CSV that no known tool wrote, and Unit is theirs: ms, s, us or fps.
	FrameColumn string `json:"frame_column,omitempty"`
	Unit        string `json:"unit,omitempty"`
	// FrameScope names the scope that is the frame, in a trace where that cannot be told.
	FrameScope string `json:"frame_scope,omitempty"`
	// PathPattern labels an archive's files by their paths, as in {config}/{zone}.csv.
	PathPattern string `json:"path_pattern,omitempty"`
	// SkipS is the seconds of warm-up at the start.
	SkipS float64 `json:"skip_s,omitempty"`
	// IfStored says what to do with a capture that is stored under other labels: keep or relabel.
	// Without it the run is relabelled, but another game gets a run of its own.
	IfStored string `json:"if_stored,omitempty"`
}

// The values of ImportRequest.IfStored.
const (
	// IfStoredKeep leaves the run as it is, and lists the differences.
	IfStoredKeep = "keep"
	// IfStoredRelabel changes the run, its game included. It keeps its id.
	IfStoredRelabel = "relabel"
)

// Imported says what became of a capture.
type Imported struct {
	Run    string `json:"run"`
	Game   string `json:"game"`
	Format string `json:"format"`
	Frames int    `json:"frames"`
	// Known means that the daemon had all its frames already.
	Known    bool     `json:"known"`
	Warnings []string `json:"warnings"`
	// Differences are the changes to the stored run that IfStoredKeep held back.
	Differences []string `json:"differences,omitempty"`
	// File is the capture's path within an archive, or that of a tour's first room.
	File string `json:"file,omitempty"`
}

// Uploaded says what became of an upload: of its first run, and of each file if it is an archive.
type Uploaded struct {
	Imported
	// Runs lists every run of an archive.
	Runs []Imported `json:"runs,omitempty"`
	// Skipped names its files that are no captures, and Failed the captures that cannot be read, each with the reason.
	Skipped []string `json:"skipped,omitempty"`
	Failed  []string `json:"failed,omitempty"`
}

// The kinds of attachment.
const (
	AttachmentScreenshot = "screenshot"
	AttachmentProfileGPU = "profilegpu"
)

// MaxAttachmentBytes holds a 4K screenshot as a bitmap.
const MaxAttachmentBytes = 32 << 20

// AttachRequest names an attachment. It replaces any with the same zone and name.
type AttachRequest struct {
	Name string `json:"name"`
	Zone string `json:"zone,omitempty"`
}
