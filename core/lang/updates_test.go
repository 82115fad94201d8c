package lang_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/project"
)

// nodesOf gives a way to run each node of a source.
func nodesOf(t *testing.T, source string) func(name, input string) string {
	p := projectOf(t, "", "")
	if err := os.WriteFile(filepath.Join(p.Dir, "main.ael"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	checked, problems := load(p)
	if problems != nil {
		t.Fatal(project.Join(problems))
	}
	program := eval.Compile(checked)
	return func(name, input string) string {
		for _, node := range checked.Functions {
			if node.Name == name {
				result, problem := runAlone(program, node, input, p.Grant(name).Limits)
				if problem != nil {
					t.Fatalf("%s: %v", name, problem)
				}
				return string(result)
			}
		}
		panic(name)
	}
}

func TestChangingAnInnerPartAllocatesNoFasterThanTheJobGrows(t *testing.T) {
	run := nodesOf(t, `node fill(n: int) {
    var m: map<map<int>> = {};
    var r = {grid: [repeat([0], n)], groups: {"k": [[0]]}, small: [1]};
    for i in range(n) {
        m["a"]["${i}"] = ((m["a"] ?? {})["${i}"] ?? 0) + 1;
        m["a"] = remove(m["a"] ?? {}, "none");
        r.grid[0][i] = i;
        let small = r.small;
        r.groups["k"] = append(r.groups["k"] ?? [], small);
        r.groups["k"][i][0] = i;
        let item = (r.groups["k"] ?? [])[i];
    }
}`)
	allocated := func(n int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run("fill", fmt.Sprintf(`{"n":%d}`, n))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(500), allocated(5000); large > 25*small {
		t.Errorf("ten times the job allocates %d bytes, against %d", large, small)
	}
}

// Each program runs as it is, and with every variable made anew from JSON after each step, so that nothing is shared.
func TestChangesInPlaceNeverShowThroughAnotherHolder(t *testing.T) {
	steps := []string{
		"V[K][I][I] = N;", "V[K][I][I] = N;", "V[K][I][I] += N;", "V = V;", "V[K] = V[K] ?? [];", "V[K][I] = (V[K] ?? [])[I];",
		"V[K][I] = row;", "row = (V[K] ?? [])[I];", "row[I] = N;", "V[K] = append(V[K] ?? [], row);", "V[K][I] = append((V[K] ?? [])[I], N);",
		"V[K] = append(V[K] ?? [], (V[K] ?? [])[I]);", "for rows in values(V) { V[K] = rows; }", "for _, rows in V { row = rows[I]; }",
		"V[K] = reverse(V[K] ?? []);", "V[K] = same(V)[K] ?? [];", "V[K][I][I] = len(append((V[K] ?? [])[I], N));", "r = {m: V};",
		"V = {`p`: V[K] ?? [], `q`: V[K] ?? []};", "V[K][I] = changed(V);", "all = append(all, V);", "all[0] = V;", "V = all[0];",
	}
	random := rand.New(rand.NewPCG(1, 2))
	choices := map[rune][]string{'V': {"a", "a", "b", "r.m"}, 'K': {`"p"`, `"q"`}, 'I': {"0", "1"}}
	source := `fn same(m: map<list<list<int>>>) -> map<list<list<int>>> { return m; }
fn changed(given: map<list<list<int>>>) -> list<int> { var m = given; m["p"][0][0] = -1; return (m["p"] ?? [])[0]; }
`
	const programs = 150
	for n := range programs {
		var body []string
		for step := range 30 {
			var line strings.Builder
			for _, letter := range steps[random.IntN(len(steps))] {
				if among := choices[letter]; among != nil {
					line.WriteString(among[random.IntN(len(among))])
				} else {
					line.WriteString(strings.ReplaceAll(string(letter), "N", fmt.Sprint(step+1)))
				}
			}
			body = append(body, line.String())
		}
		anew := "\n a = from_json<T>(to_json(a)); b = from_json<T>(to_json(b)); r = {m: from_json<T>(to_json(r.m))};" +
			" row = from_json<list<int>>(to_json(row)); all = from_json<list<T>>(to_json(all));\n"
		for name, between := range map[string]string{"shared": "\n", "apart": strings.ReplaceAll(anew, "T", "map<list<list<int>>>")} {
			source += fmt.Sprintf(`node %s%d() -> text {
    var row = [0, 0]; var a = {"p": [row, row], "q": [row, row]}; var b = a; var r = {m: a}; var all = [a];
    %s
    return to_json([a, b, r.m]) + to_json(row) + to_json(all);
}
`, name, n, strings.Join(body, between))
		}
	}
	run := nodesOf(t, source)
	for n := range programs {
		if shared, apart := run(fmt.Sprint("shared", n), "{}"), run(fmt.Sprint("apart", n), "{}"); shared != apart {
			t.Errorf("program %d gives\n%s, want\n%s", n, shared, apart)
		}
	}
}
