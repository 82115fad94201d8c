// Package run is the vocabulary of running something: the request, the events
// on the way, and the envelope that every channel returns.
//
// It holds no policy and links no RPC library, so the command line can import
// it without paying for gRPC at each start.
package run

// An Outcome says how a run ended.
type Outcome string

// The outcomes of a run.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "failed"
	BadInput    Outcome = "bad_input"
	BadOutput   Outcome = "bad_output"
	Signaled    Outcome = "signaled"
	NotStarted  Outcome = "not_started"
	Deadline    Outcome = "deadline"
	Cancelled   Outcome = "cancelled"
	Limit       Outcome = "limit"
	Unavailable Outcome = "unavailable"
	Denied      Outcome = "denied"
	Unknown     Outcome = "unknown"
)

// ExitUsage is the exit code for wrong usage, no such call or an invalid
// project. None of those is an outcome.
const ExitUsage = 2

var exitCodes = map[Outcome]int{
	OK: 0, Failed: 1, BadInput: 3, BadOutput: 4, Signaled: 5, NotStarted: 6,
	Deadline: 7, Cancelled: 8, Limit: 9, Unavailable: 10, Denied: 11, Unknown: 12,
}

// ExitCode is what the command line exits with.
func (o Outcome) ExitCode() int {
	if code, ok := exitCodes[o]; ok {
		return code
	}
	return ExitUsage
}
