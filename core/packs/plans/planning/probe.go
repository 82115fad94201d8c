package planning

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs/launch"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/run"
)

// runProbe returns what the runtime printed about itself.
func (p *planning) runProbe(ctx context.Context, executable string) (string, error) {
	if !p.probe.Runs() {
		return "", nil
	}
	policy := p.policy()
	policy.Read, policy.Visible = p.probeReads(executable), []string{p.Dir}
	if p.Project != "" {
		policy.Visible = append(policy.Visible, p.Project)
	}
	sandbox, err := box.Open(policy)
	if err != nil {
		return "", err
	}
	defer sandbox.Close()

	ctx, cancel := context.WithTimeout(ctx, launch.Patience)
	defer cancel()
	output, log := &launch.Head{Size: maxAnswer}, &launch.Head{Size: 1024}
	if p.probe.GetStderr() {
		log = output
	}
	exit, err := sandbox.Run(ctx, box.Command{
		Path: executable, Args: p.probe.GetArgs(), Env: p.probeEnv(), Dir: p.Dir,
		Stdin: strings.NewReader(p.probe.GetStdin()), Stdout: output, Stderr: log,
	})
	var failure string
	switch {
	case err != nil:
		failure = "could not be started: " + run.AsProblem(err, "").Message
	case exit.Stopped:
		failure = fmt.Sprintf("did not tell its version within %s", launch.Patience)
	case exit.Signal != "":
		failure = "was stopped by " + exit.Signal + " when asked for its version"
	case exit.Code != 0:
		failure = fmt.Sprintf("exited with status %d when asked for its version", exit.Code)
	default:
		return output.String(), nil
	}
	problem := run.Problemf(run.Unavailable, "it needs %s, but %s %s", p.wanted(), executable, failure).
		Hintf("set runtime.path to a working %s itself, not to a script that starts one", p.runtimeName())
	problem.Trace = fmt.Sprintf("%.1024s", log)
	return "", plans.Blame(p.runtimeField(), problem)
}

// probeEnv has the real home folder, in which version managers keep their choice.
func (p *planning) probeEnv() []string {
	variables := p.managerVariables()
	variables["PATH"], variables["HOME"], variables["LANG"] = strings.Join(searchPath(), string(os.PathListSeparator)), home.User(), "C.UTF-8"
	maps.Copy(variables, p.probe.GetEnv())
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

func (p *planning) runtimeName() string { return cmp.Or(p.probe.GetName(), "runtime") }

// wanted is such as "Python >=3.9".
func (p *planning) wanted() string {
	return strings.TrimSpace(cmp.Or(p.probe.GetName(), "a runtime") + " " + p.Runtime.Version)
}

// A version's numbers count, and what follows them, as in "25-ea", does not.
var versionNumbers = regexp.MustCompile(`\d+(\.\d+){0,2}`)

func (p *planning) checkVersion(executable, found string) error {
	if p.Runtime.Version == "" {
		return nil
	}
	constraint, err := semver.NewConstraint(p.Runtime.Version)
	if err != nil {
		return plans.Blame("runtime.version", run.Problemf("", "%q is not a version or a range of versions", p.Runtime.Version).
			Hintf(`write one such as "3.11" or ">=20 <25"`))
	}
	version, err := semver.NewVersion(versionNumbers.FindString(found))
	if err == nil && constraint.Check(version) {
		return nil
	}
	return plans.Blame("runtime.version", run.Problemf(run.Unavailable, "it needs %s, but %s is %.100s", p.wanted(), executable, cmp.Or(found, "of no known version")).
		Hintf("set runtime.path to a %s, or change runtime.version", p.wanted()))
}
