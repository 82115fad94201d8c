package author

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

// A trial uses a pack as its users will: signed, added to a project and
// confined. The key, the registry and the store are its own, in a scratch folder.
type trial struct{ scratch string }

func (t trial) project() string { return filepath.Join(t.scratch, "example") }

// prepare publishes the program, and adds it to a copy of the example project.
func (t trial) prepare(ctx context.Context, example string, manifest pack.Manifest, program string) error {
	signer, err := sign.NewSigner()
	if err != nil {
		return err
	}
	folder, key := filepath.Join(t.scratch, "registry"), filepath.Join(t.scratch, "trial.pub")
	registry, err := client.OpenFolder(folder)
	if err != nil {
		return err
	}
	manifest.Version = "0.0.0"
	if _, err := upload(ctx, registry, t.scratch, manifest, map[string]string{pack.ThisPlatform: program}, signer); err != nil {
		return err
	}
	if err := errors.Join(create(key, signer.Public.PEM, 0o644), os.CopyFS(t.project(), os.DirFS(example))); err != nil {
		return err
	}
	declarations := filepath.Join(t.project(), project.FileName)
	text, err := packs.ReadText(declarations)
	if err != nil {
		return err
	}
	text = fmt.Appendf(text, "\nregistries: %q: {url: %q, key: %q}\n", packs.RegistryOf(manifest.Name), folder, key)
	if err := os.WriteFile(declarations, text, 0o644); err != nil {
		return err
	}
	_, err = t.ael(ctx, "pack", "add", manifest.Name+"@"+manifest.Version)
	return err
}

func (t trial) calls(ctx context.Context) ([]string, error) {
	output, err := t.ael(ctx, "list", "--json")
	if err != nil {
		return nil, err
	}
	var listed []struct {
		Name string `json:"name"`
	}
	err = json.Unmarshal(output, &listed)
	var names []string
	for _, call := range listed {
		names = append(names, call.Name)
	}
	return names, err
}

// call runs one of the example's calls, with the input in NAME.json if there is one.
func (t trial) call(ctx context.Context, name string) error {
	input := name + ".json"
	if _, err := os.Stat(filepath.Join(t.project(), input)); err == nil {
		_, err = t.ael(ctx, "call", name, "--input", input)
		return err
	}
	_, err := t.ael(ctx, "call", name)
	if failed, ok := errors.AsType[failure](err); ok && failed.ExitCode() == run.BadInput.ExitCode() {
		return fmt.Errorf("it needs input: write that in %s\n%w", filepath.Join("example", input), err)
	}
	return err
}

// A failure reads as what the command wrote on standard error.
type failure struct{ *exec.ExitError }

func (f failure) Error() string { return string(f.Stderr) }

// ael returns a command's standard output, or its standard error as the error.
func (t trial) ael(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, filepath.Join(home.Prefix(), "bin", "ael"), args...)
	command.Dir = t.project()
	command.Env = append(withoutSecrets(os.Environ()), "AEL_HOME="+filepath.Join(t.scratch, "home"))
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = failure{exit}
	}
	return output, err
}
