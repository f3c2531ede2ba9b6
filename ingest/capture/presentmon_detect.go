package capture

import (
	"bytes"
	"context"
)

func isPresentMon(h *header) bool {
	return h.has("msbetweenpresents", "swapchainaddress") || h.has("application") && h.has("processid", "frametime", "cpubusy")
}

func isOCAT(h *header) bool { return isPresentMon(h) && h.has("motherboard") }

func isFrameView(h *header) bool { return isPresentMon(h) && h.has("gpu") && h.has("cpu") }

func isCapFrameXCSV(h *header) bool { return isPresentMon(h) && len(capFrameXInfo(h.preamble)) > 0 }

func isCapFrameX(_ context.Context, p *probe) bool {
	start := bytes.TrimSpace(p.in.head)
	return start[0] == '{' && bytes.Contains(bytes.ToLower(start), []byte(`"capturedata"`))
}
