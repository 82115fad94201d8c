package run

// Figures count one tenant's runs on every channel, since the server started.
type Figures struct {
	// InFlight are queued or running.
	InFlight int                     `json:"in_flight"`
	Calls    map[string]*CallFigures `json:"calls"`
}

// DurationBounds are the upper ends, in seconds, of the buckets of [CallFigures].
var DurationBounds = [...]float64{0.001, 0.004, 0.016, 0.064, 0.256, 1.024, 4.096, 16.384, 65.536, 262.144, 1048.576}

// CallFigures take times and tokens from each run's report, so what that hides is not counted.
type CallFigures struct {
	// Ended is by channel and then outcome, and Tokens by kind and then status.
	Ended  Counts `json:"ended"`
	Tokens Counts `json:"tokens"`
	NoRoom uint64 `json:"no_room"`
	// Timed runs took Seconds in all. Within counts those that took no longer than each bound.
	Timed   uint64                      `json:"timed"`
	Seconds float64                     `json:"seconds"`
	Within  [len(DurationBounds)]uint64 `json:"within"`
}

// Counts are kept by two names.
type Counts map[string]map[string]uint64

// Add raises one count.
func (c Counts) Add(first, second string, more uint64) {
	if c[first] == nil {
		c[first] = map[string]uint64{}
	}
	c[first][second] += more
}
