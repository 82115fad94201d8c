package cuejudge

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/ael-lang/ael/core/project/cuetype"
	"github.com/ael-lang/ael/schemas/shape"
)

func TestMain(m *testing.M) {
	// The command line, which is parsed later, can ask for others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// cueAccepts is the verdict of CUE alone, with the one rule that ael adds: what
// has no default must be given.
func cueAccepts(unified cue.Value, given any) bool {
	if unified.Validate() != nil {
		return false
	}
	if op, options := unified.Eval().Expr(); unified.Kind() == cue.BottomKind && (op == cue.OrOp || len(options) == 1 && options[0].Kind() != cue.BottomKind) {
		return slices.ContainsFunc(options, func(option cue.Value) bool { return cueAccepts(option, given) })
	}
	switch given := given.(type) {
	case []any:
		for i, element := range given {
			if !cueAccepts(unified.LookupPath(cue.MakePath(cue.Index(i))), element) {
				return false
			}
		}
	case map[string]any:
		fields, _ := unified.Fields(cue.Optional(true))
		for fields.Next() {
			value, ok := given[fields.Selector().Unquoted()]
			_, hasDefault := fields.Value().Default()
			hasDefault = hasDefault && fields.Value().Kind() == cue.BottomKind && fields.Selector().ConstraintType() == 0
			if ok && !cueAccepts(fields.Value(), value) || !ok && !hasDefault && !fields.IsOptional() {
				return false
			}
		}
	}
	return unified.Err() == nil
}

func TestVerdictsAgreeWithCUEOnGeneratedTypes(t *testing.T) {
	var accepted, refused, byTreeAlone int
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{t: t}
		top := g.any(0)
		source := strings.Join(append(g.definitions, "T: "+top.text), "\n")
		evaluate := func(source string) cue.Value {
			return cuecontext.New().CompileString(source, cue.InferBuiltins(true))
		}
		root := evaluate(source)
		if root.Validate() != nil {
			return
		}
		declared := root.LookupPath(cue.ParsePath("T"))
		s, err := cuetype.Compile(declared)
		if err != nil {
			t.Fatalf("%s\n%v", source, err)
		}
		stored, _ := json.Marshal(s)
		if s = new(shape.Shape); json.Unmarshal(stored, s) != nil {
			t.Fatalf("cannot read back %s", stored)
		}
		for range 6 {
			data := g.value(top, 0)
			var given any
			if err := json.Unmarshal([]byte(data), &given); err != nil {
				t.Fatal(err)
			}
			want := cueAccepts(evaluate(source+"\nV: T & "+data).LookupPath(cue.ParsePath("V")), given)
			value, err := s.CheckResult([]byte(data))
			if err == nil && s.NeedsCUE() {
				_, err = Check(declared, s, value, false)
			} else if want {
				byTreeAlone++
			}
			if want != (err == nil) {
				t.Fatalf("%s\nV: T & %s\nCUE accepts: %v; ael: %v; shape: %s", source, data, want, err, s)
			}
			if want {
				accepted++
			} else {
				refused++
			}
			checkFilling(t, s, data)
		}
	})
	t.Logf("%d accepted (%d by the tree alone), %d refused", accepted, byTreeAlone, refused)
	if min(byTreeAlone, refused) < (accepted+refused)/6 {
		t.Error("the generated values are too one-sided to show anything")
	}
}

// checkFilling wants an accepted input to fit still, once its defaults are filled in.
func checkFilling(t *rapid.T, s *shape.Shape, data string) {
	filled, err := s.CheckInput([]byte(data))
	if err != nil {
		return
	}
	if _, err := s.CheckResult(filled); err != nil {
		t.Fatalf("%s: the input %s became %s, which is refused: %v", s, data, filled, err)
	}
	if _, err := s.CheckInput(filled); err != nil {
		t.Fatalf("%s: the input %s became %s, which a worker would refuse: %v", s, data, filled, err)
	}
}
