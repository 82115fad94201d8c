package planning

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
)

// maxPaths bounds the paths in one plan.
const maxPaths = 2000

func (p *planning) outOfBounds(verb, what string) error {
	return plans.Blame("pack", run.Problemf(run.Unavailable, "the pack %s plans to %s %q, which is outside its runtime and the program's code", p.Pack, verb, what).
		Hintf("this is a fault in the pack: tell its author. Only permissions in ael.cue can grant more"))
}

// acceptPaths sorts a plan's paths by how much is known of each, and refuses
// one that nothing but the pack's own word speaks for.
func (p *planning) acceptPaths(planned *packpb.PlanResponse, roots []string) error {
	all := slices.Concat(planned.GetRuntimeDirs(), planned.GetLibraries(), planned.GetCodeDirs(), planned.GetLinkedDirs(), planned.GetWatch())
	if len(all)+len(planned.GetNearby())+len(planned.GetCodeFiles()) > maxPaths {
		return run.Problemf(run.Unavailable, "the pack %s plans more than %d paths", p.Pack, maxPaths)
	}
	if i := slices.IndexFunc(all, func(path string) bool { return !filepath.IsAbs(path) || holdsCredentials(path) }); i >= 0 {
		return p.outOfBounds("read", all[i])
	}
	if err := p.checkNames(); err != nil {
		return err
	}
	p.answer.Watch.Add(planned.GetWatch()...)
	code := &p.answer.Code
	for i, written := range slices.Concat(planned.GetRuntimeDirs(), planned.GetLibraries()) {
		written = filepath.Clean(written)
		path, ofRuntime := fspath.Resolve(written), i < len(planned.GetRuntimeDirs())
		switch known := p.isDeclared(written) || fspath.WithinAny(path, roots); {
		case p.System(path), p.Planted(written):
		case !known && !p.printed(written), ofRuntime && p.Crowded(path):
			return p.outOfBounds("read", written)
		case known && !p.TooWide(path) && exists(path):
			p.answer.Plan.Read = append(p.answer.Plan.Read, written, path)
		case !fspath.WithinAny(path, p.answer.Plan.Read):
			code.Libraries = append(code.Libraries, written)
		}
	}
	for _, written := range planned.GetCodeDirs() {
		written = filepath.Clean(written)
		if written != p.Dir && !p.InProject(written) && !p.isDeclared(written) && !p.printed(written) && written != filepath.Dir(code.Program) {
			return p.outOfBounds("read", written)
		}
		code.Folders = append(code.Folders, written)
	}
	for _, written := range planned.GetLinkedDirs() {
		path := fspath.Resolve(written)
		if !p.System(path) && !fspath.WithinAny(path, roots) || p.TooWide(path) {
			return p.outOfBounds("read", written)
		}
		p.addLinkedSettings(path)
	}
	return nil
}

// holdsCredentials is for places that are no runtime's, whatever a probe was made to print.
func holdsCredentials(path string) bool {
	return slices.ContainsFunc([]string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".config/gcloud", ".config/gh"},
		func(name string) bool {
			return fspath.Within(fspath.Resolve(path), fspath.Resolve(filepath.Join(home.User(), name)))
		})
}

func (p *planning) checkNames() error {
	for _, pattern := range p.answer.Code.Files {
		if sdk.CheckCodePattern(pattern) != nil {
			return p.outOfBounds("read", pattern)
		}
	}
	for _, name := range p.answer.Code.Nearby {
		if name == "" || !bare(name) || strings.HasPrefix(name, ".") {
			return p.outOfBounds("read", name)
		}
	}
	return nil
}

// addLinkedSettings grants the files that a distribution moved to /etc, if anyone may read them.
func (p *planning) addLinkedSettings(folder string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return nil // A runtime need not have every folder that its pack knows of.
		}
		target := fspath.Resolve(path)
		if info, err := os.Stat(target); err == nil && fspath.Within(filepath.Dir(target), "/etc") && info.Mode().Perm()&0o004 != 0 {
			p.answer.Plan.Read = append(p.answer.Plan.Read, target)
		}
		return nil
	})
}

// printed reports whether the runtime named a path, or a folder of its own above it.
func (p *planning) printed(path string) bool {
	for i, folder := range plans.Upward(path) {
		if i > 0 && p.TooWide(fspath.Resolve(folder)) {
			break
		}
		if mentions(p.probed, folder) {
			return true
		}
	}
	return false
}

// mentions reports whether a text has a whole path in it, and not just a part of another.
func mentions(text, path string) bool {
	const edges = " \t\r\n\"'[]:;,="
	text = "\n" + text + "\n"
	for start := 0; ; {
		i := strings.Index(text[start:], path)
		if i < 0 {
			return false
		}
		start += i + 1
		after := strings.TrimPrefix(text[start-1+len(path):], "/")
		if strings.IndexByte(edges, text[start-2]) >= 0 && strings.IndexByte(edges, after[0]) >= 0 {
			return true
		}
	}
}

// isDeclared reports whether the user wrote a path, as the program or in the pack's own fields.
func (p *planning) isDeclared(path string) bool {
	return slices.ContainsFunc(p.declaredTexts(), func(text string) bool {
		return text != "" && p.absolute(strings.TrimSuffix(text, "*")) == path
	})
}

func (p *planning) declaredTexts() []string {
	var options any
	_ = json.Unmarshal(p.Options, &options) // A call may have none.
	return append(textsIn(options), p.Program)
}

func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		texts = []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, field := range value {
			texts = append(texts, textsIn(field)...)
		}
	}
	return texts
}
