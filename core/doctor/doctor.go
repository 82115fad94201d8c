// Package doctor finds out what this host can enforce, by trying it.
package doctor

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A Report is what a host offers.
type Report struct {
	System string `json:"system"`
	// Confinement is "namespaces", "landlock" (with no namespaces) or "none".
	Confinement string          `json:"confinement"`
	Enforcement []Finding       `json:"enforcement"`
	Runtimes    []plans.Runtime `json:"runtimes"`
	// Workers are those of the project at hand, if there is one.
	Workers []Finding `json:"workers,omitempty"`
}

// A Finding is one thing that was tried.
type Finding struct {
	Name      string       `json:"name"`
	Available bool         `json:"available"`
	Problem   *run.Problem `json:"problem,omitzero"`
}

// Examine runs ael itself in a box of each kind, and asks each runtime pack what it finds.
// With a project, which may be nil, it also asks that project's packs and workers.
func Examine(ctx context.Context, p *project.Project) (*Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	report := &Report{System: runtime.GOOS + "/" + runtime.GOARCH, Confinement: "none"}
	for _, trial := range []struct {
		name   string
		policy box.Policy
	}{
		{"files", box.Policy{}},
		{"network", box.Policy{}},
		{"network by host", box.Policy{Permissions: run.Permissions{Network: []string{"localhost:443"}}}},
		{"spawn", box.Policy{Permissions: run.Permissions{NoSpawn: true}}},
		{"memory", limited(run.Limits{Memory: 256 << 20})},
		{"cpu", limited(run.Limits{CPU: run.Duration(time.Minute)})},
		{"processes", limited(run.Limits{Processes: 1024})},
		{"temp", limited(run.Limits{Temp: 1 << 20})},
	} {
		finding := Finding{Name: trial.name, Available: true}
		if err := report.try(ctx, trial.policy, self); err != nil {
			finding.Available, finding.Problem = false, run.AsProblem(err, run.Unavailable)
		}
		report.Enforcement = append(report.Enforcement, finding)
	}
	if report.Runtimes, err = plans.Runtimes(ctx, p); err == nil && p != nil {
		report.Workers, err = Workers(ctx, p)
	}
	return report, err
}

// limited is unconfined, since a host may have limits without confinement.
func limited(limits run.Limits) box.Policy {
	return box.Policy{Permissions: run.Permissions{Unconfined: true}, Limits: limits}
}

func (r *Report) try(ctx context.Context, policy box.Policy, program string) error {
	policy.Read = []string{program}
	b, err := box.Open(policy)
	if err != nil {
		return err
	}
	defer b.Close()
	exit, err := b.Run(ctx, box.Command{Path: program, Args: []string{"--version"}})
	switch {
	case err != nil:
		return err
	case exit.Code != 0 || exit.Signal != "" || exit.Limit != "":
		return run.Problemf(run.Unavailable, "a trial program failed in the sandbox: %+v", exit)
	case b.Isolated():
		r.Confinement = "namespaces"
	case !policy.Unconfined:
		r.Confinement = "landlock"
	}
	return nil
}
