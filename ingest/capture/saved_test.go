package capture_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/telemd/telemd/ingest/capture"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(s)
			return encoded
		}
	}
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	variants := map[string]func(string) string{
		"BOM":            func(s string) string { return "\ufeff" + s },
		"UTF-16":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"bare UTF-16":    utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":       utf16(unicode.BigEndian, unicode.UseBOM),
		"gzip":           func(s string) string { return zipped(s) },
		"CRLF":           replace("\n", "\r\n"),
		"CR":             replace("\n", "\r"),
		"decimal commas": replace(",", ";", ".5", ",5", ".25", ",25"),
		"tabs":           replace(",", "\t"),
		"spaces":         replace(",", ", "),
		"blank rows":     replace("\n", "\n\n,,,\n"),
		"padded rows":    replace("\n", ",,\n"),
		"upper case":     strings.ToUpper,
		"worded names":   replace("FrameTime", "Frame Time", "cpu_load", "CPU load", "MsGPUBusy", "Ms GPU Busy"),
		"a title":        func(s string) string { return "sep=,\nFriday's playtest, second go\n\n" + s },
		"quotes":         func(s string) string { return regexp.MustCompile(`[^,\n]+`).ReplaceAllString(s, `"$0"`) },
		"NULs":           func(s string) string { return s + "\x00\x00\x00" },
	}
	for stat, clean := range map[string]string{
		"gpu/Fog":  "EVENTS,FrameTime\nGC,16.5\n,17.25,4.5\nEVENTS,FrameTime,GPU/Fog\n[HasHeaderRowAtEnd],1\n",
		"cpu_load": mangoSystem + "fps,frametime,cpu_load,elapsed\n60,16.5,NA,16500000\n58,17.25,4.5,33750000\n",
		"gpu_ms":   presents + "MsBetweenPresents,MsGPUBusy\ng,1,0x1,16.5,NA\ng,1,0x1,17.25,4.5\n",
	} {
		opts := capture.Options{}
		opts.Run.Game = "keep"
		want := loadWith(t, file(t, "a.csv", clean), opts)
		for name, save := range variants {
			t.Run(want.Format+"/"+name, func(t *testing.T) {
				got := loadWith(t, file(t, "a.csv", save(clean)), opts)
				wantValues(t, got, "frame_ms", 16.5, 17.25)
				wantValues(t, got, stat, absent, 4.5)
				wantEqual(t, "id, stats, warnings", []any{got.Run.ID, len(got.Stats), got.Warnings}, []any{want.Run.ID, 1, want.Warnings})
			})
		}
	}
}

func TestAmbiguousAndForeignFiles(t *testing.T) {
	wantRefusal(t, "FrameTime;Draws\n16.250;1,200\n", "decimal mark is unclear")
	wantRefusal(t, "FrameTime,Draws\n16,5,120\n", "if the decimal mark is a comma")
	wantRefusal(t, "build,value\n1,2\n", "not a capture")
	wantRefusal(t, "PK\x03\x04rest", "save the sheet as CSV")
	wantRefusal(t, "\x1f\x8bjunk", "gzip header is damaged")
	wantValues(t, load(t, "FrameTime;Lag\n16,25;1.25\n17,5;5.583\n"), "Lag", 1.25, 5.583)
	wantValues(t, load(t, strings.ReplaceAll(oldDump, " ", "\u00a0")), "gpu/Water", 3)
	wantMention(t, load(t, mangoSystem+"fps,frametime\n50,20\n").Warnings, "may be samples")
	wantValues(t, load(t, "FrameTime\n16,5\n"), "frame_ms", 16.5)
	wantValues(t, load(t, "FrameTime,Caf\xe9\n16,2\n"), "Café", 2)
}

func TestTheLimitCountsUnpackedBytes(t *testing.T) {
	path := file(t, "a.gz", zipped("EVENTS,FrameTime\n"+strings.Repeat(",16\n", 1<<20)))
	for _, limit := range []int64{64 << 10, 2 << 20} {
		if _, _, err := capture.Load(t.Context(), path, capture.Options{MaxBytes: limit}); !errors.Is(err, capture.ErrTooLarge) {
			t.Errorf("with a limit of %d: %v, want ErrTooLarge", limit, err)
		}
	}
}
