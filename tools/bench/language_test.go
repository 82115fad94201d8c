package bench

import (
	"context"
	"fmt"
	"go/format"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	starlarksyntax "go.starlark.net/syntax"

	"github.com/ael-lang/ael/core/lang"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/compile"
	"github.com/ael-lang/ael/e2e/rig"
)

// Each program is a main in both languages, and both must give the same number.
var programs = []struct{ name, ael, starlark string }{
	{"loops", `
node main() -> int {
    var total = 0;
    for i in range(1000) {
        var j = 0;
        while j < 300 {
            if (i + j) % 3 == 0 { total += i * j % 7; } else { total += 1; }
            j += 1;
        }
    }
    return total;
}`, `
def main():
    total = 0
    for i in range(1000):
        j = 0
        while j < 300:
            if (i + j) % 3 == 0:
                total += i * j % 7
            else:
                total += 1
            j += 1
    return total`},
	{"calls", `
node main() -> int { return fib(25); }
fn fib(n: int) -> int {
    if n < 2 { return n; }
    return fib(n - 1) + fib(n - 2);
}`, `
def main():
    return fib(25)
def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)`},
	{"text", `
node main() -> int {
    var counts: map<int> = {};
    var kept: list<text> = [];
    for i in range(20000) {
        let line = "claim ${i} in region-${i % 50} is open";
        for word in split(line, " ") {
            if starts_with(word, "region") { counts[word] = (counts[word] ?? 0) + 1; }
        }
        kept = append(kept, upper(replace(line, "open", "paid")));
    }
    return len(join(kept, "\n")) + len(counts);
}`, `
def main():
    counts, kept = {}, []
    for i in range(20000):
        line = "claim %d in region-%d is open" % (i, i % 50)
        for word in line.split(" "):
            if word.startswith("region"):
                counts[word] = counts.get(word, 0) + 1
        kept.append(line.replace("open", "paid").upper())
    return len("\n".join(kept)) + len(counts)`},
	{"records", `
node main() -> int {
    var items: list<Item> = [];
    for i in range(50000) {
        items = append(items, Item{sku: "part", qty: 1 + i % 40, state: "open"});
    }
    var units = 0;
    for item in items {
        let paid = Item{sku: item.sku, qty: item.qty + 1, state: "paid"};
        if paid.qty > 10 && item.state == "open" { units += paid.qty; }
    }
    return units;
}`, `
def main():
    items = []
    for i in range(50000):
        items.append({"sku": "part", "qty": 1 + i % 40, "state": "open"})
    units = 0
    for item in items:
        paid = {"sku": item["sku"], "qty": item["qty"] + 1, "state": "paid"}
        if paid["qty"] > 10 and item["state"] == "open":
            units += paid["qty"]
    return units`},
}

const itemType = `#Item: {sku: string, qty: int & >0, state: "open" | "paid"}`

// BenchmarkLanguage times runs of compiled programs, with ael metering memory and checking types.
func BenchmarkLanguage(b *testing.B) {
	for _, program := range programs {
		options := &starlarksyntax.FileOptions{While: true, Recursion: true}
		globals, err := starlark.ExecFileOptions(options, &starlark.Thread{}, program.name, program.starlark, nil)
		if err != nil {
			b.Fatal(err)
		}
		var want starlark.Value
		baseline := side{"go.starlark.net", func() (err error) {
			want, err = starlark.Call(&starlark.Thread{}, globals["main"], nil, nil)
			return err
		}}
		if err := baseline.do(); err != nil {
			b.Fatal(err)
		}
		comparison{name: "Language, " + program.name, ours: evaluating(b, program.ael, want.String()), baseline: baseline, rounds: 20, target: 0.5}.run(b)
	}
}

func evaluating(b *testing.B, source, want string) side {
	dir := rig.New(b, map[string]string{"ael.cue": itemType, "main.ael": source}).Dir
	p := compile.Project(dir, nil).Project
	checked, err := lang.Load(p, nil, []string{filepath.Join(dir, "main.ael")})
	if err != nil {
		b.Fatal(err)
	}
	program := eval.Compile(checked)
	return side{"ael", func() error {
		got, problem := program.Run(context.Background(), checked.Functions[0], nil, nil, project.DefaultGrantLimits())
		if problem != nil {
			return problem
		}
		if string(got) != want {
			return fmt.Errorf("got %s, want %s", got, want)
		}
		return nil
	}}
}

// BenchmarkLanguageChecking times whole commands, on the same ten lines a thousand times over.
func BenchmarkLanguageChecking(b *testing.B) {
	var ours, theirs strings.Builder
	theirs.WriteString("package p\n")
	for i := range 1000 {
		fmt.Fprintf(&ours, `fn f%d(items: list<Item>, floor: int) -> int {
    var units = 0;
    for item in items {
        if item.qty > floor && item.state == "open" {
            units += item.qty * 2 + f%d(items, floor + 1);
        }
    }
    return units + len("total ${units}");
}

`, i, i/2)
		fmt.Fprintf(&theirs, `
func f%d(items []Item, floor int) int {
	units := 0
	for _, item := range items {
		if item.qty > floor && item.state == "open" {
			units += item.qty*2 + f%d(items, floor+1)
		}
	}
	return units + len(fmt.Sprint("total ", units))
}
`, i, i/2)
	}
	formatted, err := format.Source([]byte(theirs.String()))
	if err != nil {
		b.Fatal(err)
	}
	p := rig.New(b, map[string]string{"ael.cue": itemType, "main.ael": ours.String(), "main.go": string(formatted)})
	gofmt := rig.Need(b, "gofmt")
	comparison{
		name: "Language, checking", rounds: 40, target: 2,
		ours:     side{"ael check", func() error { return p.Command("check").Run() }},
		baseline: side{"gofmt -l", func() error { return exec.Command(gofmt, "-l", filepath.Join(p.Dir, "main.go")).Run() }},
	}.run(b)
}
