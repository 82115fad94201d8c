package call

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func TestNoPartOfAGrantIsGivenWhereAnyProgramCouldPlantALink(t *testing.T) {
	t.Setenv("AEL_HOME", t.TempDir())
	dir := t.TempDir()
	data := filepath.Join(dir, "data")
	if err := os.MkdirAll(filepath.Join(data, "part"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, written := range [][]string{nil, {data}} {
		engine := NewEngine(&project.Project{Dir: dir, Toolchains: map[string]*project.Call{"any": {Permissions: run.Permissions{Write: written}}}})
		a := engine.newAttempt(&project.Call{Permissions: run.Permissions{Read: []string{data}}}, &run.Request{}, run.Live{})
		if _, err := a.narrow(run.Permissions{Read: []string{"./data/part"}}); (err == nil) != (written == nil) {
			t.Errorf("where functions may write to %v: got %v", written, err)
		}
		engine.Close()
	}
}
