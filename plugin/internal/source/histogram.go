package source

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
)

// histogram adds up the runs' bins. One empty bin stands for each stretch with no frames.
func (s *Source) histogram(ctx context.Context, r request) (data.Frames, error) {
	rows, err := s.zoneRows(ctx, r, true)
	if err != nil {
		return nil, err
	}
	total := map[float64]analysis.Bin{}
	for _, row := range rows {
		for _, bin := range row.Histogram {
			bin.Count += total[bin.FromMS].Count
			total[bin.FromMS] = bin
		}
	}
	var bins []analysis.Bin
	for _, from := range slices.Sorted(maps.Keys(total)) {
		if last := len(bins) - 1; last >= 0 && bins[last].ToMS < from {
			bins = append(bins, analysis.Bin{FromMS: bins[last].ToMS, ToMS: from})
		}
		bins = append(bins, total[from])
	}
	return data.Frames{data.NewFrame(r.Kind,
		column("bin", bins, func(b analysis.Bin) string { return strconv.FormatFloat(b.FromMS, 'f', 1, 64) + " ms" }),
		number("xMin", unitMS, bins, func(b analysis.Bin) float64 { return b.FromMS }),
		number("xMax", unitMS, bins, func(b analysis.Bin) float64 { return b.ToMS }),
		number("frames", unitCount, bins, func(b analysis.Bin) float64 { return float64(b.Count) }),
	)}, nil
}
