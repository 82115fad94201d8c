package packs

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
)

func read(path ...string) string { return string(packtest.Must(os.ReadFile(filepath.Join(path...)))) }

func TestANewPackPassesAsItStandsAndIsPublished(t *testing.T) {
	t.Parallel()
	rig.Need(t, "perl")
	r := registryrig.StartApart(t, t.TempDir())
	p := rig.New(t, map[string]string{"ael.cue": registryrig.Declare(r.URL, "acme.pub")})
	p.Env = append(p.Env, client.TokenVariable+"="+registryrig.WriteToken+"@"+r.Host)
	p.Must("pack", "new", "acme/perl")
	if said := p.Must("pack", "test", "perl").Stdout; !strings.Contains(said, "ok   runs the example's call add") {
		t.Errorf("the example was not run:\n%s", said)
	}

	p.Must("pack", "keygen", "acme")
	platforms := slices.Compact(slices.Sorted(slices.Values([]string{pack.ThisPlatform, "darwin/arm64"})))
	publish := []string{"pack", "publish", "perl", "--version", "1.0.0", "--key", "acme.key", "--to", r.URL}
	p.Must(append(publish, "--platform", strings.Join(platforms, ","))...)
	p.Must("pack", "mirror", "acme/perl", "--to", filepath.Join(p.Dir, "copy"))
	repository := packtest.Repository(filepath.Join(p.Dir, "copy"), "acme/perl")
	release := packtest.Must(pack.ReadRelease(t.Context(), repository, packtest.Must(repository.Resolve(t.Context(), "1.0.0"))))
	var forMac strings.Builder
	packtest.Check(packtest.Must(release.Build(t.Context(), repository, "darwin/arm64")).CopyProgram(t.Context(), &forMac, repository))
	if !slices.Equal(release.Platforms(), platforms) || !strings.HasPrefix(forMac.String(), "\xcf\xfa\xed\xfe") {
		t.Errorf("it has %v, and the program for macOS starts %.4q", release.Platforms(), forMac.String())
	}
	p.Must("pack", "add", "acme/perl")

	packtest.Check(os.Remove(filepath.Join(p.Dir, "perl", "example", "add.json")))
	if result := p.Run("pack", "test", "perl"); result.Code != 1 || !strings.Contains(result.Stdout, "write that in example/add.json") {
		t.Errorf("an example with no input gave %+v", result)
	}
	p.Write("perl/main.go", strings.Replace(read(p.Dir, "perl", "main.go"), `"--", d.Program`, `d.Program, "extra"`, 1))
	if result := p.Run("pack", "test", "perl"); result.Code != 1 || !strings.Contains(result.Stdout, "FAIL passes arguments exactly") {
		t.Errorf("a wrong pack gave %+v", result)
	}
	wantRefusal(t, p.Run(publish...), run.Denied, "cannot be changed")
	p.Write("perl/main.go", "package main\n\nfunc main() { missing() }\n")
	wantRefusal(t, p.Run("pack", "test", "perl"), run.Failed, "main.go:3:15: undefined: missing")
}

func TestAPackThatNobodyCouldUseIsNeitherPassedNorPublished(t *testing.T) {
	const sound = `{"name": "acme/x", "kind": "runtime", "protocol": 1}`
	for _, each := range []struct{ manifest, options, want string }{
		{sound, "runtime!: {version!: string", "options.cue:1:"},
		{sound, "x", `reference "x" not found`},
		{sound, "1", "want fields"},
		{`{"name": "acme/x", "kind": "runtme", "protocol": 1}`, "", `"runtme" is not a kind`},
		{`{"name": "acme/x", "protocol": 1}`, "", `it needs a "kind"`},
		{`{"name": "acme/x", "kind": "runtime"}`, "", `it needs a "protocol"`},
		{`{"name": "acme/x", "kind": "runtime", "protocol": 7}`, "", `its "protocol" is 7`},
	} {
		p := rig.New(t, map[string]string{"ael.cue": "", "x/pack.json": each.manifest, "x/options.cue": each.options})
		for _, command := range []string{"pack test x", "pack publish x --version 1.0.0 --key acme.key --to published"} {
			if result := p.Run(strings.Fields(command)...); result.Code != run.ExitUsage || !strings.Contains(result.Stderr, each.want) {
				t.Errorf("%s: want %s, got %+v", command, each.want, result)
			}
		}
	}
}

func TestAProbeCanGiveItsScriptOnStandardInput(t *testing.T) {
	rig.Need(t, "perl")
	p := rig.New(t, map[string]string{"ael.cue": ""})
	p.Must("pack", "new", "acme/perl")
	inArgs, source := regexp.MustCompile(`(?s)Args: +\[\]string\{"-e", (.*?)\},\n`), read(p.Dir, "perl", "main.go")
	if !inArgs.MatchString(source) {
		t.Fatalf("its probe has no -e:\n%s", source)
	}
	p.Write("perl/main.go", inArgs.ReplaceAllString(source, "Stdin: $1,\n"))
	if said := p.Must("pack", "test", "perl").Stdout; !strings.Contains(said, "ok   runs the example's call add") {
		t.Errorf("the example was not run:\n%s", said)
	}
}

func TestCtrlCEndsThePasswordPrompt(t *testing.T) {
	t.Parallel()
	p := rig.New(t, map[string]string{"ael.cue": ""})
	keygen := p.Command("pack", "keygen", "acme")
	keygen.Env = slices.DeleteFunc(keygen.Env, func(entry string) bool { return strings.HasPrefix(entry, "COSIGN_PASSWORD=") })
	terminal := packtest.Must(pty.Start(keygen))
	defer terminal.Close()
	packtest.Must(bufio.NewReader(terminal).ReadString(':'))
	packtest.Must(terminal.WriteString("\x03"))
	if err := keygen.Wait(); keygen.ProcessState.ExitCode() != run.Cancelled.ExitCode() {
		t.Errorf("it ended with %v", err)
	}
}

// The guide's own test publishes, adds and calls these files.
func TestTheGuideShowsTheRubyPackAsItIs(t *testing.T) {
	guide, example := read(rig.Checkout(), "docs", "writing-packs.md"), filepath.Join(rig.Checkout(), "examples", "ruby-pack")
	for _, name := range []string{"main.go", "pack.json", "testdata/args.rb", "example/ael.cue", "example/words.rb", "example/words.json"} {
		if !strings.Contains(guide, " file=ruby/"+name+"\n"+read(example, name)+"```") {
			t.Errorf("the guide's %s differs", name)
		}
	}
	if lines := strings.Count(read(example, "main.go"), "\n"); lines >= 60 {
		t.Errorf("the pack has %d lines", lines)
	}
}

func TestAFaultyPackGetsAClearErrorAndHarmsNothing(t *testing.T) {
	t.Parallel()
	folder, program := t.TempDir(), filepath.Join(t.TempDir(), "faulty")
	signer, key := packtest.NewKey(t)
	for version, flags := range map[string]string{"1.0.0": "", "2.0.0": "-X main.protocol=other"} {
		tool(t, "", "go", "build", "-trimpath", "-ldflags=-s -w "+flags, "-o", program, "./testdata/faulty")
		packtest.Pack{Name: "acme/faulty", Version: version, Options: takesProgram, Program: []byte(read(program))}.Publish(t, folder, signer)
	}
	files := map[string]string{"ael.cue": registryrig.Declare(folder, key)}
	for _, name := range []string{"sound", "crash", "hang", "greedy", "vandal"} {
		files["ael.cue"] += fmt.Sprintf("calls: %s: {pack: \"acme/faulty\", program: \"%[1]s.sh\"}\n", name)
		files[name+".sh"] = "echo ran"
	}
	p := rig.New(t, files, "acme/faulty@1.0.0")
	wantRefusal(t, p.Run("call", "crash"), run.Unavailable, "the pack acme/faulty crashed")
	wantRefusal(t, p.Run("call", "greedy"), run.Unavailable, "outside its runtime")
	wantRefusal(t, p.Run("call", "hang"), run.Unavailable, "the pack acme/faulty did not answer")
	if result := p.Run("call", "vandal"); result.Code == 0 || read(p.Dir, "ael.lock") == "" {
		t.Errorf("the pack wrote in the project: %+v", result)
	}
	p.Call(run.OK, "sound")
	p.Must("pack", "add", "acme/faulty@2.0.0")
	wantRefusal(t, p.Run("call", "sound"), run.Unavailable, "speaks protocol 99")
}
