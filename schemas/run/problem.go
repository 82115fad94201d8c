package run

import (
	"errors"
	"fmt"
)

// A Problem is the error that users see: where, why, and what to do next.
// The parts stay apart until a channel or the command line formats them.
type Problem struct {
	// Outcome is empty for wrong usage or an invalid project.
	Outcome Outcome `json:"-"`
	// Position is "file:line:column", or as much of it as is known.
	Position string `json:"position,omitempty"`
	Message  string `json:"message"`
	// Path names a field of the input or result, such as "items[2].qty".
	Path string `json:"path,omitempty"`
	Hint string `json:"hint,omitempty"`
	// Limit names the limit that was reached.
	Limit string `json:"limit,omitempty"`
	// Signal names the signal that stopped the program, such as "SIGKILL".
	Signal string `json:"signal,omitempty"`
	// Type and Trace describe an error that an entry function threw.
	Type  string `json:"type,omitempty"`
	Trace string `json:"trace,omitempty"`
	// Cause is an inner run's outcome, when it could not be passed up as it was.
	Cause Outcome `json:"cause,omitempty"`
	// Excerpt is the source line at Position, with a caret under the column.
	Excerpt string `json:"excerpt,omitempty"`
}

// Problemf makes a Problem with a formatted message.
func Problemf(outcome Outcome, format string, args ...any) *Problem {
	return &Problem{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

// Hintf sets the next step, and returns p.
func (p *Problem) Hintf(format string, args ...any) *Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

// At sets the position unless a more exact one is there, and returns p.
func (p *Problem) At(position string) *Problem {
	if p.Position == "" {
		p.Position = position
	}
	return p
}

func (p *Problem) Error() string {
	if p.Position == "" {
		return p.Message
	}
	return p.Position + ": " + p.Message
}

// AsProblem returns a copy of the Problem in err, or makes one from its text.
// The outcome is used when err names none.
func AsProblem(err error, outcome Outcome) *Problem {
	problem := Problem{Message: err.Error()}
	if inner, ok := errors.AsType[*Problem](err); ok {
		problem = *inner
	}
	if problem.Outcome == "" {
		problem.Outcome = outcome
	}
	return &problem
}
