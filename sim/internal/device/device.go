// Package device lists the machines that a simulated game can be played on.
package device

// The names of the devices.
const (
	PC      = "pc"
	GTX1070 = "gtx1070"
	Deck    = "deck"
	Switch  = "switch"
)

// gtx1070Index is what the reference GPU scores in the start-up benchmark.
const gtx1070Index = 255

// Device is a kind of machine.
type Device struct {
	Name, About string
	TargetFPS   float64
	// CPU is how long work takes here against pc, and GPU against gtx1070.
	CPU, GPU float64
	// Pixels is the size of the screen against 1920 by 1080.
	Pixels float64
}

// All returns the devices, fastest first.
func All() []Device {
	const fullHD = 1920 * 1080
	return []Device{
		{Name: PC, About: "a recent desktop at 1920x1080", TargetFPS: 60, CPU: 1, GPU: 0.45, Pixels: 1},
		{Name: GTX1070, About: "an older desktop at 1920x1080", TargetFPS: 60, CPU: 1.05, GPU: 1, Pixels: 1},
		{Name: Deck, About: "a Steam Deck at 1280x800", TargetFPS: 30, CPU: 1.8, GPU: 4.5, Pixels: 1280.0 * 800 / fullHD},
		{Name: Switch, About: "a handheld console at 1280x720", TargetFPS: 30, CPU: 2, GPU: 4.6, Pixels: 1280.0 * 720 / fullHD},
	}
}

// GPUIndex is what the device scores in the start-up benchmark.
func (d Device) GPUIndex() float64 { return float64(int(gtx1070Index / d.GPU)) }
