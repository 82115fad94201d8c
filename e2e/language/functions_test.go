package language_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// Each language has the same shared text and functions, in its own words.
type language struct {
	name, pack, program, version string
	shared, score, echo, boom    string
	peek, inline                 string
}

var languages = []language{
	{
		name: "python", pack: "execution/python", program: "python3", version: "3",
		shared: "import sys\nLIMIT = 2",
		score:  `units = sum(item.qty for item in claim.items); print("logged"); return Score(units=units + claim["extra"], high=units > LIMIT, note=claim.note)`,
		echo:   "return value", boom: `raise ValueError("no " + why)`, peek: "return open(path).read()", inline: "return word.upper()",
	},
	{
		name: "javascript", pack: "execution/javascript", program: "node", version: ">=18",
		shared: "import { readFileSync } from \"node:fs\";\nconst LIMIT = 2;",
		score:  `const units = claim.items.reduce((n, item) => n + item.qty, 0); console.log("logged"); return {units: units + claim.extra, high: units > LIMIT, note: claim.note};`,
		echo:   "return await value;", boom: `throw new Error("no " + why);`, peek: `return readFileSync(path, "utf8");`, inline: "return word.toUpperCase();",
	},
	{
		name: "java", pack: "execution/jvm", program: "javac", version: ">=17",
		shared: "import java.nio.file.*;\nstatic final int LIMIT = 2;",
		score:  `long units = claim.items().stream().mapToLong(ClaimItems::qty).sum(); System.out.println("logged"); return new Score(units + claim.extra(), units > LIMIT, claim.note());`,
		echo:   "return value;", boom: `throw new IllegalStateException("no " + why);`, peek: "return Files.readString(Path.of(path));", inline: "return word.toUpperCase();",
	},
	{
		name: "csharp", pack: "execution/dotnet", program: "dotnet", version: ">=8",
		shared: "using System.Text;\nconst int Limit = 2;",
		score:  `long units = claim.items.Sum(item => item.qty); Console.WriteLine("logged"); return new Score(units + claim.extra, units > Limit, claim.note);`,
		echo:   "return value;", boom: `throw new InvalidOperationException("no " + why);`, peek: "return File.ReadAllText(path, Encoding.UTF8);", inline: "return word.ToUpper();",
	},
}

const functionTypes = `
#Claim: {items: [...{sku: string, qty: int}], extra: *0 | int, note?: string}
#Score: {units: int & >=0, high: bool, note?: string}
#Every: {big: int, ratio: number, word: string, blob: bytes, maybe: int | null, "odd-name": bool, class: [string]: [...int], any: _}
`

const functionNodes = `
node scored(claim: Claim) -> Score { return score(claim); }
node echoed(value: Every) -> Every { return echo(value); }
node thrown() { boom("luck"); }
node peeked(path: text) -> text { return peek(path); }
node inlined() -> text { return shout("quiet"); }
`

func (l language) file() string {
	return fmt.Sprintf("# A comment.\n%s\n\nfn boom(why: text) {\n    %s\n}\n\nfn score(claim: Claim) -> Score {\n    %s\n}\n"+
		"fn echo(value: Every) -> Every {\n    %s\n}\nfn peek(path: text) -> text {\n    %s\n}\n", l.shared, l.boom, l.score, l.echo, l.peek)
}

func (l language) declarations(version string) string {
	return functionTypes + fmt.Sprintf("toolchains: %s: {version: %q, permissions: read: [\"open.txt\"]}\n", l.name, version)
}

func TestFunctionsInOtherLanguages(t *testing.T) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			rig.Need(t, l.program)
			file := "lib/all." + l.name + ".ael"
			p := rig.New(t, map[string]string{
				"ael.cue": l.declarations(l.version), file: l.file(), "open.txt": "open", "closed.txt": "closed",
				"lib/main.ael": functionNodes + fmt.Sprintf("fn %s shout(word: text) -> text {\n    %s\n}\n", l.name, l.inline),
			}, l.pack)

			scored := runNode(t, p, run.OK, "scored", `items=[{"sku":"a","qty":1},{"sku":"b","qty":2}]`)
			wantResult(t, scored, `{"units":3,"high":true}`)
			wantText(t, *scored.Stderr.Text, "logged")
			built := builds(t, p)
			const every = `{"big":9007199254740993,"ratio":0.5,"word":"é\"\n😀","blob":"AP8=","maybe":null,"odd-name":true,"class":{"k":[1,2]},"any":{"x":[true]}}`
			p.Write("every.json", every)
			wantResult(t, runNode(t, p, run.OK, "echoed", "--input", "every.json"), every)
			wantText(t, runNode(t, p, run.BadOutput, "scored", "items=[]", "extra=-1").Error.Message, "units")

			thrown := runNode(t, p, run.Failed, "thrown").Error
			wantText(t, thrown.Position+" "+thrown.Message+" "+thrown.Excerpt, file+":6:5 ", "no luck", l.boom)

			wantResult(t, runNode(t, p, run.OK, "peeked", "path=open.txt"), `"open"`)
			runNode(t, p, run.Failed, "peeked", "path=closed.txt")
			if now := builds(t, p); now != built {
				t.Errorf("it was built again: %s, then %s", built, now)
			}
			wantResult(t, runNode(t, p, run.OK, "inlined"), `"QUIET"`)

			p.Write(file, strings.Replace(l.file(), l.echo, "return )(;", 1))
			wantText(t, runNode(t, p, run.NotStarted, "thrown").Error.Position, file+":13:5")

			p.Write("ael.cue", l.declarations("1.0.1"))
			refused := runNode(t, p, run.Unavailable, "inlined")
			if wantText(t, refused.Error.Message+refused.Error.Hint, "1.0.1", "toolchains."+l.name+".version"); refused.Started {
				t.Error("it says that something ran")
			}
		})
	}
}

func builds(t *testing.T, p *rig.Project) (listing string) {
	paths, _ := filepath.Glob(filepath.Join(p.Dir, ".ael", "functions", "*", "wrapper.json"))
	for _, path := range paths {
		info, _ := os.Stat(path)
		listing += fmt.Sprint(path, info.ModTime())
	}
	if listing == "" {
		t.Error("nothing was built")
	}
	return listing
}
