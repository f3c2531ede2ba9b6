// Package signal names, in lower case, the stats outside the vocabulary's
// threads that say what bounds a frame and when it was seen. Captures keep
// their tools' column names, so one meaning has several.
package signal

import "github.com/telemd/telemd/internal/lib/hw"

const (
	// CPUBusy is PresentMon's frame time less the time in Present. It holds
	// every other wait, for a limiter or the GPU, so it is no thread's work.
	CPUBusy = "mscpubusy"
	// CPUWait is the time in Present, in a run that has CPUBusy.
	CPUWait = "wait/game"
	// SyncInterval is 0 without vsync, and otherwise the refreshes that a frame stays for.
	SyncInterval = "syncinterval"
)

// GPULoads are in percent. A capture may have one for each GPU.
func GPULoads() []string {
	return []string{"gpu_load", "gpu0util(%)", "gpu1util(%)", "gpuutil(%)", "gpuutilization", "gpuutilization[%]", "sensor/gpu core/load", hw.GPULoad}
}

// PresentTimes are the time in the Present call, the better first.
// PresentMon writes MsInPresentAPI a row before the frame that it lengthens.
func PresentTimes() []string { return []string{"wait/present", "msinpresentapi"} }

// DisplayTimes are how long a picture stayed on screen, the better first.
func DisplayTimes() []string {
	return []string{"msbetweendisplaychange", "displayedtime", "msdisplayedtime"}
}
