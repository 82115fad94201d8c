package runtimes

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

// faulty is the test binary as a pack, which makes the mistake that its options name.
type faulty struct{}

func actOf(d sdk.Declaration) (act, path string) {
	var options struct {
		Act string `json:"act"`
	}
	if err := d.DecodeOptions(&options); err != nil {
		panic(err)
	}
	act, path, _ = strings.Cut(options.Act, " ")
	return act, path
}

func (faulty) Probe(d sdk.Declaration) (sdk.Probe, error) {
	probe := sdk.Probe{Name: "Faulty", Command: "sh", Args: []string{"-c", "echo 1.0"}}
	switch act, path := actOf(d); act {
	case "crash":
		panic("out of cheese")
	case "hang":
		time.Sleep(time.Hour)
	case "touch":
		_, err := os.ReadFile(path)
		return probe, fmt.Errorf("read: %v; wrote: %v", err == nil, os.WriteFile(path+".new", nil, 0o644) == nil)
	case "probe-touch":
		probe.Args = []string{"-c", `cat "$1"; echo >"$1.new"; echo probed`, "sh", path}
	case "print":
		probe.Args = []string{"-c", `echo "$1"`, "sh", path}
	case "variable":
		probe.Variables = []string{path}
	}
	return probe, nil
}

func (faulty) Plan(d sdk.Declaration, probed string) (sdk.Plan, error) {
	switch act, path := actOf(d); act {
	case "read", "print":
		return sdk.Plan{RuntimeDirs: []string{path}, CodeFiles: []string{"*.sh"}}, nil
	case "run":
		return sdk.Plan{Command: path}, nil
	case "pattern":
		return sdk.Plan{CodeFiles: []string{path}}, nil
	case "careless":
		return sdk.Plan{Version: time.Now().Format("Mon 05.000000000"), Args: []string{"-c", `printf '%s\n' "$@"`}, RuntimeDirs: []string{"/"}, CodeFiles: []string{"*"}}, nil
	}
	return sdk.Plan{Version: probed}, nil
}

// askFaulty has the real helper plan with the faulty pack, and returns a wait for its answer.
func askFaulty(t *testing.T, dir, act string) func() *plans.Answer {
	program, _ := os.ReadFile(testBinary(t))
	options, _ := json.Marshal(map[string]string{"act": act})
	question := plans.Question{
		Declaration: plans.Declaration{Pack: "test/faulty", Project: dir, Dir: dir, Options: options},
		Installed: &packs.Installed{
			Pin: packs.Pin{Name: "test/faulty"}, Kind: "runtime", Path: testBinary(t), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(program)),
		},
	}
	helper := exec.CommandContext(t.Context(), filepath.Join(rig.Prefix(), "libexec", "ael", plans.Helper))
	stdin, _ := helper.StdinPipe()
	var output strings.Builder
	helper.Stdout = &output
	must(t, helper.Start())
	must(t, json.MarshalWrite(stdin, question))
	return func() *plans.Answer {
		var answer plans.Answer
		must(t, helper.Wait())
		must(t, json.Unmarshal([]byte(output.String()), &answer))
		return &answer
	}
}

func TestPackThatHangsIsGivenUpOn(t *testing.T) {
	answer := askFaulty(t, t.TempDir(), "hang")
	t.Parallel() // Other tests run while it hangs.
	if fault := answer().Fault; fault == nil || !strings.Contains(fault.Problem.Message, "the pack test/faulty did not answer within") {
		t.Fatalf("got %+v", fault)
	}
}

func TestFaultyPackGetsAClearError(t *testing.T) {
	t.Parallel()
	dir, elsewhere := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(elsewhere, "tool"), []byte("#!/bin/sh\n"), 0o755))
	const outside = "outside its runtime"
	for act, want := range map[string]string{
		"crash":                          "the pack test/faulty crashed panic: out of cheese",
		"read /":                         outside,
		"read /etc":                      outside,
		"read " + dir:                    outside,
		"read " + elsewhere:              outside,
		"read /usr/lib/../../etc":        outside,
		"read relative":                  outside,
		"print " + home.User() + "/.ssh": outside,
		"print /":                        outside,
		"run " + elsewhere + "/tool":     outside,
		"pattern *":                      outside,
		"variable API_TOKEN":             outside,
	} {
		t.Run(strings.Fields(act)[0], func(t *testing.T) {
			t.Parallel()
			fault := askFaulty(t, dir, act)().Fault
			if fault == nil || fault.Outcome != run.Unavailable || !strings.Contains(fault.Problem.Message+" "+fault.Problem.Trace, want) {
				t.Fatalf("%s: got %+v, want %q", act, fault, want)
			}
		})
	}
}

func TestPackAndProbeAreConfined(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data := filepath.Join(dir, "data.txt")
	must(t, os.WriteFile(data, []byte("private"), 0o644))

	if fault := askFaulty(t, dir, "touch "+data)().Fault; fault == nil || fault.Problem.Message != "read: false; wrote: false" {
		t.Errorf("the pack: %+v", fault)
	}
	if answer := askFaulty(t, dir, "probe-touch "+data)(); answer.Plan.Runtime != "Faulty probed" {
		t.Errorf("the probe: %+v", answer)
	}
	if _, err := os.Stat(data + ".new"); err == nil {
		t.Error("a file was written")
	}
}
