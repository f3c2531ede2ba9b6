package profile

// Priority says who set a console variable. A higher one cannot be overwritten by a lower.
type Priority int

// The priorities, lowest first.
const (
	ByScalability Priority = iota
	ByGameSetting
	ByDeviceProfile
	ByCommandLine
)

// Cvar is a console variable.
type Cvar struct {
	Value float64
	By    Priority
}

// Set gives the variable a value, unless a higher priority already has.
func (c *Cvar) Set(value float64, by Priority) {
	if by >= c.By {
		c.Value, c.By = value, by
	}
}
