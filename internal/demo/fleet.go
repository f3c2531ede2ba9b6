package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/telemd/telemd/telemetry"
)

// fleetScenario is what the testers of the open playtest played.
const fleetScenario = "open-playtest"

// gpuModel is one GPU of the open playtest. Its speed is made up, and says nothing of the real part.
type gpuModel struct {
	// spellings are its names under Direct3D, and then under Linux.
	spellings [2]string
	drivers   []string
	machines  int
	// gpuMS is its time for a frame in the first zone, and shadows the share of that which is shadows.
	gpuMS, shadows float64
}

func gpuModels() []gpuModel {
	nvidia, amd := []string{"552.22", "560.94", "566.36"}, []string{"24.5.1", "24.12.1"}
	return []gpuModel{
		{[2]string{"Intel(R) Iris(R) Xe Graphics", "Mesa Intel(R) Xe Graphics (TGL GT2)"}, []string{"31.0.101.4502", "31.0.101.5333"}, 28, 25.1, 0.5},
		{[2]string{"NVIDIA GeForce RTX 3060", "NVIDIA GeForce RTX 3060/PCIe/SSE2"}, nvidia, 52, 8.6, 0.2},
		{[2]string{"NVIDIA GeForce RTX 4070", "NVIDIA GeForce RTX 4070/PCIe/SSE2"}, nvidia, 34, 5, 0.2},
		{[2]string{"NVIDIA GeForce RTX 3060 Laptop GPU", "GA106M [GeForce RTX 3060 Mobile / Max-Q]"}, nvidia, 24, 10, 0.2},
		{[2]string{"AMD Radeon RX 6700 XT", "AMD Radeon RX 6700 XT (RADV NAVI22)"}, amd, 30, 7, 0.2},
		{[2]string{"NVIDIA GeForce GTX 1660 SUPER", "NVIDIA GeForce GTX 1660 SUPER/PCIe/SSE2"}, nvidia, 24, 12, 0.2},
		{[2]string{"Radeon RX 580 Series", "AMD Radeon RX 580 Series (RADV POLARIS10)"}, amd, 5, 14.2, 0.2},
		{[2]string{"Intel(R) Arc(TM) A750 Graphics", "Mesa Intel(R) Arc(tm) A750 Graphics (DG2)"}, []string{"32.0.101.6078"}, 3, 9, 0.2},
	}
}

// FleetBuild is the build that the open playtest was played on.
func (s Schedule) FleetBuild() string { return s.Build(s.fleetNight()) }

func (s Schedule) fleetNight() int { return s.Nights - 3 }

// Fleet returns an open playtest on mixed hardware, in which the laptops with an Iris Xe are all slow. Each
// batch is a whole run. They come from a formula, as so many simulated games would hold up the demo's start.
func (s Schedule) Fleet() (runs []*telemetry.Batch) {
	cpus := []string{"AMD Ryzen 5 5600X 6-Core Processor", "12th Gen Intel(R) Core(TM) i5-12400F", "AMD Ryzen 7 3700X 8-Core Processor", "11th Gen Intel(R) Core(TM) i7-1165G7 @ 2.80GHz"}
	random := rand.New(rand.NewPCG(1, 1))
	for _, m := range gpuModels() {
		for i := range max(m.machines*s.Testers/fullTesters, 1) {
			run, cpu := s.run(s.fleetNight()), random.IntN(len(cpus))
			run.ID, run.Machine = fmt.Sprintf("demo-tester-%03d", len(runs)+1), fmt.Sprintf("tester-%03d", len(runs)+1)
			run.Kind, run.Source, run.Device, run.Scenario, run.TargetFPS = telemetry.KindPlaytest, "sim", "pc", fleetScenario, 60
			run.Started = run.BuildTime.Add(12*time.Hour + time.Duration(random.IntN(6*3600))*time.Second)
			run.Hardware = telemetry.Hardware{GPU: m.spellings[0], CPU: cpus[cpu], Driver: m.drivers[random.IntN(len(m.drivers))], OS: "Windows 11"}
			switch i % 5 {
			case 1:
				run.Hardware.OS = "Windows 10"
			case 4:
				run.Hardware.GPU, run.Hardware.OS = m.spellings[1], "Ubuntu 24.04"
				if m.drivers[0][0] != '5' {
					run.Hardware.Driver = "Mesa 24.2.8"
				}
			}
			run.Labels = map[string]string{"simulated": "true", "region": []string{"eu", "us", "asia"}[random.IntN(3)]}
			run.Settings = map[string]string{"r.MotionBlurQuality": []string{"0", "3"}[random.IntN(2)]}
			runs = append(runs, m.play(run, 6.5+0.8*float64(cpu), random))
		}
	}
	return runs
}

// play spends a different time in each zone. A frame takes as long as the slower of the game thread and the GPU.
func (m gpuModel) play(run telemetry.Run, gameMS float64, random *rand.Rand) *telemetry.Batch {
	near := func(ms, spread float64) float64 { return ms * math.Exp(spread*random.NormFloat64()) }
	b := &telemetry.Batch{Run: run, Zone: "harbour", Last: true}
	names := []string{"game_ms", "cpu/enemy", "gpu_ms", "gpu/ShadowDepths", "gpu/BasePass"}
	for _, name := range names {
		b.Stats = append(b.Stats, telemetry.Stat{Name: name})
	}
	gameMS, gpuMS := near(gameMS, 0.04), near(m.gpuMS, 0.03)
	for i, zone := range []string{"harbour", "market", "keep"} {
		if i > 0 {
			b.Events = append(b.Events, telemetry.Event{Frame: uint64(len(b.FrameMS)), Kind: telemetry.EventZone, Name: zone})
		}
		for left := near(1500, 0.3); left > 0; left -= float64(b.FrameMS[len(b.FrameMS)-1]) {
			game, gpu := near(gameMS, 0.05), near(gpuMS*(1+0.075*float64(i)), 0.04)
			b.FrameMS = append(b.FrameMS, float32(max(game, gpu)))
			for at, ms := range []float64{game, 0.6 * game, gpu, m.shadows * gpu, (1 - m.shadows) * gpu} {
				b.Stats[at].Values = append(b.Stats[at].Values, float32(ms))
			}
		}
	}
	return b
}
