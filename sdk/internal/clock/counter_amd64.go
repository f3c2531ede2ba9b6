package clock

func counter() int64

// powerFeatures is EDX of CPUID's leaf for power management, which every amd64 CPU has.
func powerFeatures() uint32

// counterIsInvariant reports whether the counter runs at one rate in every power state.
func counterIsInvariant() bool { return powerFeatures()&(1<<8) != 0 }
