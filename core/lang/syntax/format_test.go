package syntax_test

import (
	"testing"

	"github.com/ael-lang/ael/core/lang/syntax"
)

func TestFormatSpacesAndIndentsAndKeepsComments(t *testing.T) {
	const messy = `

# about it
node a ( x:list < list<int>,4 > ?,y : {n:int} )->int uses storage{   # trailing

	let t=folder . notes.read_text < 16 > ( "${ x ?? [ ] }" ) ; var n=-1- -2;


  if n>=2&&!ok(n>>1)
  && n<3 {n+=1;
  # last
  }else{ return R { a:1 } ; }
match try f( 1,
2,
) { ok( v )=>{} deadline|limit=>{fail "x" +
"y";} }
} fn python b() {
	kept   =   {
 }
}
# the end`
	const tidy = `# about it
node a(x: list<list<int>, 4>?, y: {n: int}) -> int uses storage {  # trailing
    let t = folder.notes.read_text<16>("${x ?? []}");
    var n = -1 - -2;

    if n >= 2 && !ok(n >> 1)
        && n < 3 {
        n += 1;
        # last
    } else { return R{a: 1}; }
    match try f(1,
        2,
    ) {
        ok(v) => {}
        deadline | limit => {
            fail "x" +
                "y";
        }
    }
}
fn python b() {
	kept   =   {
 }
}
# the end
`
	for _, text := range []string{messy, tidy} {
		file, faults := syntax.Parse(syntax.NewSource("a.ael", text), "")
		if len(faults) > 0 {
			t.Fatal(faults[0].Problem())
		}
		if got := syntax.Format(file); got != tidy {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestLanguageFileSharesWhatComesBeforeItsFirstFunction(t *testing.T) {
	const shared = "import re\nfn = {'a': \"\n\n"
	file, faults := syntax.Parse(syntax.NewSource("a.python.ael", shared+"fn f(r: {n: int}) -> {m: int} {\n    return {\n    }\n}\n"), "python")
	if len(faults) > 0 {
		t.Fatal(faults[0].Problem())
	}
	foreign := file.Functions[0].Foreign
	if file.Shared != shared || foreign.Body != "    return {\n    }\n" || file.Source.Line(foreign.Pos) != 5 {
		t.Errorf("got %q and %+v", file.Shared, foreign)
	}
}

func TestFaultShowsItsLineAndACaretUnderTheCharacter(t *testing.T) {
	_, faults := syntax.Parse(syntax.NewSource("a.ael", "fn f() {\r\n\tlet é = ;\r\n}"), "")
	if got := faults[0].Problem(); got.Position != "a.ael:2:10" || got.Excerpt != "    let é = ;\n            ^" {
		t.Errorf("got %s\n%s", got.Position, got.Excerpt)
	}
}
