package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/doctor"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// acting is a project whose calls perform the act that their input names.
func acting(t *testing.T, calls string) *rig.Project {
	return rig.New(t, map[string]string{
		"ael.cue": fmt.Sprintf(`_act: {pack: "execution/process", program: %q, input: do: [...string], args: ["act", {from: "do"}]}
			calls: {%s}`, os.Args[0], calls),
		"data.txt": "data", "out/lock": "",
	}, "execution/process")
}

func TestHereADefaultCallIsConfinedOrRefused(t *testing.T) {
	p := acting(t, `plain: _act, granted: _act & {permissions: read: ["data.txt"]}, limited: _act & {limits: memory: "64MiB"}`)
	read := []string{"plain", "do=read", "do=data.txt"}
	if !here.confines {
		refusal := p.Call(run.Unavailable, read...)
		if refusal.Started || !strings.HasSuffix(refusal.Error.Hint, "ael trust --unconfined") {
			t.Errorf("%+v", refusal.Error)
		}
		p.Must("trust", "--unconfined")
		if enforced := p.Call(run.OK, read...).Enforced; !slices.Equal(enforced, []string{"unconfined", "deadline", "output"}) {
			t.Errorf("enforced: %q", enforced)
		}
		p.Must("trust", "--revoke")
		p.Call(run.Unavailable, read...)
		return
	}
	// Trust changes nothing where the host can confine.
	p.Must("trust", "--unconfined")
	p.Call(run.OK, "granted", "do=read", "do=data.txt")
	if denied := p.Call(run.Failed, read...); !strings.Contains(*denied.Stderr.Text, "permission denied") || !slices.Contains(denied.Enforced, "files") {
		t.Errorf("%+v: %s", denied, *denied.Stderr.Text)
	}
	if here.groups {
		if reached := p.Call(run.Limit, "limited", "do=allocate", "do=200"); reached.Error.Limit != "memory" || !slices.Contains(reached.Enforced, "memory") {
			t.Errorf("%+v", reached)
		}
	} else if os.Geteuid() == nobody && p.Call(run.Unavailable, "limited", "do=nothing").Started {
		t.Error("it started")
	}
}

func TestHereTheDoctorKnowsTheHost(t *testing.T) {
	var report doctor.Report
	check(t, json.Unmarshal([]byte(rig.New(t, map[string]string{"empty": ""}).Must("doctor", "--json").Stdout), &report))
	want := map[string]bool{
		"files": here.confines, "network": here.confines, "spawn": here.confines, "network by host": here.namespaces, "temp": here.namespaces,
		"memory": here.groups, "cpu": here.groups, "processes": here.groups,
	}
	for _, finding := range report.Enforcement {
		mayBeDelegated := finding.Available && os.Geteuid() != nobody && slices.Contains([]string{"memory", "cpu", "processes"}, finding.Name)
		if finding.Available != want[finding.Name] && !mayBeDelegated || !finding.Available && finding.Problem.Hint == "" {
			t.Errorf("%s: %v, %+v", finding.Name, finding.Available, finding.Problem)
		}
	}
	if len(report.Enforcement) != len(want) || len(report.Runtimes) == 0 {
		t.Errorf("%+v", report)
	}
}
