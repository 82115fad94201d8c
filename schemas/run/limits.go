package run

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// Limits bound one run. Zero means unset.
type Limits struct {
	Deadline Duration `json:"deadline,omitzero"`
	Grace    Duration `json:"grace,omitzero"`
	Input    Size     `json:"input,omitzero"`
	Output   Size     `json:"output,omitzero"`
	Memory   Size     `json:"memory,omitzero"`
	CPU      Duration `json:"cpu,omitzero"`
	// Processes counts threads too.
	Processes   int  `json:"processes,omitzero"`
	Temp        Size `json:"temp,omitzero"`
	Concurrency int  `json:"concurrency,omitzero"`
	// Tokens bounds the models that a node asks. A program's own use of models is not observed.
	Tokens int64 `json:"tokens,omitzero"`
}

// Narrow returns the lower of each limit.
func (l Limits) Narrow(by Limits) Limits {
	return Limits{
		Deadline: lower(l.Deadline, by.Deadline), Grace: lower(l.Grace, by.Grace),
		Input: lower(l.Input, by.Input), Output: lower(l.Output, by.Output),
		Memory: lower(l.Memory, by.Memory), CPU: lower(l.CPU, by.CPU),
		Processes: lower(l.Processes, by.Processes), Temp: lower(l.Temp, by.Temp),
		Concurrency: lower(l.Concurrency, by.Concurrency), Tokens: lower(l.Tokens, by.Tokens),
	}
}

func lower[T ~int | ~int64](limit, by T) T {
	if by > 0 && (limit == 0 || by < limit) {
		return by
	}
	return limit
}

// Set reads one limit as people write it, such as "deadline" and "5s".
func (l *Limits) Set(name, text string) error {
	var err error
	switch name {
	case "deadline":
		err = l.Deadline.UnmarshalText([]byte(text))
	case "grace":
		err = l.Grace.UnmarshalText([]byte(text))
	case "cpu":
		err = l.CPU.UnmarshalText([]byte(text))
	case "input":
		err = l.Input.UnmarshalText([]byte(text))
	case "output":
		err = l.Output.UnmarshalText([]byte(text))
	case "memory":
		err = l.Memory.UnmarshalText([]byte(text))
	case "temp":
		err = l.Temp.UnmarshalText([]byte(text))
	case "processes":
		l.Processes, err = parseCount[int](text)
	case "concurrency":
		l.Concurrency, err = parseCount[int](text)
	case "tokens":
		l.Tokens, err = parseCount[int64](text)
	default:
		return Problemf("", "there is no limit named %q", name).
			Hintf("use deadline, grace, input, output, memory, cpu, processes, temp, concurrency or tokens")
	}
	if err != nil {
		return Problemf("", "limit %s: %v", name, err)
	}
	return nil
}

func parseCount[T int | int64](text string) (T, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count <= 0 {
		return 0, fmt.Errorf("%q is not a whole number above zero, such as 8", text)
	}
	return T(count), nil
}

// A Duration is written like "500ms".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%q is not a time above zero, such as "500ms", "30s" or "2h"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// A Size is a number of bytes, written like "64MiB" or "10MB".
type Size int64

// String uses the largest unit that gives the size exactly.
func (s Size) String() string {
	for _, unit := range []struct {
		name  string
		bytes Size
	}{{"GiB", units.GiB}, {"MiB", units.MiB}, {"MB", units.MB}, {"KiB", units.KiB}} {
		if s != 0 && s%unit.bytes == 0 {
			return fmt.Sprintf("%d%s", s/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%dB", int64(s))
}

// MarshalText implements [encoding.TextMarshaler].
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	parse := units.FromHumanSize
	if strings.HasSuffix(strings.ToLower(string(text)), "ib") {
		parse = units.RAMInBytes
	}
	parsed, err := parse(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%q is not a size above zero, such as "512KiB", "64MiB" or "2GiB"`, text)
	}
	*s = Size(parsed)
	return nil
}
