package shape

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// load reads a shape as a cache stores it, with ' for ".
func load(t testing.TB, text string) *Shape {
	t.Helper()
	var s Shape
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &s); err != nil {
		t.Fatal(err)
	}
	return &s
}

const (
	claimType = `{'kind':'record','fields':[
		{'name':'id','shape':{'kind':'text','patterns':[{'text':'^C-[0-9]+$'}]}},
		{'name':'amount','shape':{'kind':'number','bounds':[{'op':'>=','value':0}]}},
		{'name':'region','shape':{'kind':'text','enum':['europe','us']},'default':'europe'},
		{'name':'items','optional':true,'shape':{'kind':'list','items':{'kind':'record','open':true,'fields':[
			{'name':'sku','shape':{'kind':'text'}},
			{'name':'qty','shape':{'kind':'int','bounds':[{'op':'>','value':0}]},'default':1}]}}}]}`
	// Each option checks the deep field before the one that tells them apart.
	nestedChoice = `{'kind':'ref','name':'E','defs':{'E':{'kind':'union','options':[
		{'kind':'record','fields':[{'name':'in','optional':true,'shape':{'kind':'ref','name':'E'}},{'name':'tag','shape':{'kind':'text','enum':['a']}}]},
		{'kind':'record','fields':[{'name':'in','optional':true,'shape':{'kind':'ref','name':'E'}},{'name':'tag','shape':{'kind':'text','enum':['b']}},
			{'name':'n','shape':{'kind':'int'},'default':0}]}]}}}`
)

func outcome(value []byte, err error) string {
	if mismatch, ok := errors.AsType[*Mismatch](err); ok {
		return mismatch.Message + "; " + mismatch.Hint
	}
	return string(value)
}

func TestAnInputIsCompletedOrRefusedWithItsFix(t *testing.T) {
	claim := load(t, claimType)
	for data, want := range map[string]string{
		"\ufeff{\r\n \"id\": \"C-1\",\t\"amount\": 1.50 }\n":                   `{"id":"C-1","amount":1.50,"region":"europe"}`,
		`{"region":"\u0075s","amount":1e400,"\u0069d":"C-1"}`:                  `{"region":"\u0075s","amount":1e400,"\u0069d":"C-1"}`,
		`{"id":"C-1","amount":0,"items":[{"sku":"a b"},{"qty":3.0,"sku":""}]}`: `{"id":"C-1","amount":0,"items":[{"sku":"a b","qty":1},{"qty":3,"sku":""}],"region":"europe"}`,
		``:                                   `id: required field is missing; add "id": string & =~"^C-[0-9]+$"`,
		`[]`:                                 `want a record, got []; give a value of the type {id: `,
		`{"id":"C-1","amuont":1}`:            `amuont: no such field; did you mean "amount"?`,
		`{"id":"C-1","x y":1}`:               `"x y": no such field; leave it out; the fields are id, amount, region, items`,
		`{"id":"1"}`:                         `id: "1" does not match "^C-[0-9]+$"; want string & `,
		`{"amount":-1e-400}`:                 `amount: -1e-400 is not >=0; want number & >=0`,
		`{"amount":"12"}`:                    `amount: want number, got "12"; leave out the quotes: 12`,
		`{"region":"Europe"}`:                `region: want "europe" | "us", got "Europe"; did you mean "europe"?`,
		`{"items":{"sku":"a"}}`:              `items: want a list, got {"sku":"a"}; put it in a list`,
		`{"items":[{"sku":"],"},{"sku":7}]}`: `items[1].sku: want string, got 7; put it in quotes: "7"`,
		`{"items":[{"sku":"a","qty":2.5}]}`:  `items[0].qty: want int, got 2.5`,
		`{"items":[{"sku":"a","qty":1e999999999999999999999}]}`: `items[0].qty: 1e999999999999999999999 has too large an exponent`,
		`{"items":[{"sku":"a","colour":"red"}]}`:                `items[0].colour: no such field`,
	} {
		if got := outcome(claim.CheckInput([]byte(data))); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", data, got, want)
		}
	}
}

func TestAResultGetsNothingFilledInAndIsOpenWhereCUEIs(t *testing.T) {
	claim := load(t, claimType)
	data := []byte(`{"id":"C-1","amount":9007199254740993,"items":[{"sku":"a","colour":"red"}]}` + "\n")
	value, err := claim.CheckResult(data)
	if err != nil || string(value)+"\n" != string(data) || &value[0] != &data[0] {
		t.Errorf("want the same bytes, got %s, %v", value, err)
	}
	if got := outcome(claim.CheckResult([]byte(`{"id":"C-1","amount":1,"more":1}`))); !strings.HasPrefix(got, "more: no such field") {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNotJSONIsRefusedWithItsPlace(t *testing.T) {
	for data, want := range map[string]string{
		`{"a":1} junk`:             `not JSON: more follows the value: "junk" (line 1, column 9)`,
		"1 2":                      `not JSON: more follows`,
		"[tr ue]":                  `not JSON: unquoted text (line 1, column 2); the JSON here reads "tr ue]"`,
		"name=a":                   `not JSON: it starts with "name=a" (line 1, column 1); JSON is wanted`,
		"id=1":                     `not JSON: it starts with "id=1" (line 1, column 1); JSON is wanted`,
		`{"a":1,"\u0061":2}`:       `the field "a" is given twice (line 1, column 8)`,
		"\"\xff\"":                 `not JSON: invalid UTF-8 (line 1, column 2); write the text as UTF-8`,
		"{\n \"é\": NaN}":          `(line 2, column 7); JSON has no NaN`,
		`{'a': 1}`:                 `plain double quotes`,
		`[1,]`:                     `a comma too many`,
		`{"a":"b\`:                 `it ends too early`,
		" \n":                      `it is empty`,
		strings.Repeat("[", 1<<20): `nested more than 256 levels deep (line 1, column 257)`,
	} {
		_, err := (&Shape{Kind: Any}).CheckResult([]byte(data))
		if mismatch, ok := errors.AsType[*Mismatch](err); !ok || !mismatch.Syntax || !strings.Contains(outcome(nil, err), want) {
			t.Errorf("%.40s\n got %s\nwant %s", data, outcome(nil, err), want)
		}
	}
	if _, err := (&Shape{Kind: Any}).CheckResult([]byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestAMismatchHasItsLineAndColumn(t *testing.T) {
	_, err := load(t, claimType).CheckInput([]byte("\n{\n  \"id\": \"C-1\",\n  \"items\": [{\"sku\": \"é é\", \"qty\":  0}]\n}"))
	if m, _ := errors.AsType[*Mismatch](err); m == nil || m.Path != "items[0].qty" || m.Line != 4 || m.Column != 36 {
		t.Errorf("got %#v", err)
	}
}

func TestLengthsUniquenessBytesAndTimes(t *testing.T) {
	const unique = `{'kind':'list','unique':true,'items':{'kind':'any'}}`
	for _, each := range [][3]string{
		{`{'kind':'text','maxLength':1}`, `"😀"`, `"😀"`},
		{`{'kind':'text','minLength':2}`, `"\n"`, `want at least 2 characters, got 1`},
		{`{'kind':'list','prefix':[{'kind':'int'}],'items':{'kind':'any'},'maxLength':1}`, `[1,2,3]`, `want 1 element, got 3`},
		{unique, `[1,"1",[1],[[1]],{"a":1},{"a":"1"},10,0.1]`, `[1,`},
		{unique, `[0,{"a":1,"b":["é"]},{"b":["\u00e9"],"a":10e-1}]`, `[2]: {"b":["\u00e9"],"a":10e-1} repeats element 1`},
		{`{'kind':'bytes'}`, `"\/wA="`, `"\/wA="`},
		{`{'kind':'bytes'}`, `"hello"`, `want bytes`},
		{`{'kind':'bytes'}`, `"` + strings.Repeat("A", 1023) + `=AAAA"`, `want bytes`},
		{`{'kind':'text','time':true}`, `"2030-02-30T00:00:00Z"`, `"2030-02-30T00:00:00Z" is not a date`},
		{`{'kind':'int'}`, `-0.0`, `0`},
		{`{'kind':'int'}`, `1.2345678901234567890123e+22`, `12345678901234567890123`},
		{`{'kind':'list','items':{'kind':'int'}}`, "[" + strings.Repeat("1e400,", 1e4) + "1]", `[3`},
	} {
		if got := outcome(load(t, each[0]).CheckResult([]byte(each[1]))); !strings.HasPrefix(got, each[2]) {
			t.Errorf("%s with %.80s\n got %.200s\nwant %s", each[0], each[1], got, each[2])
		}
	}
}

func TestAUnionExplainsTheOptionThatWasMeant(t *testing.T) {
	for data, want := range map[string]string{
		`{"n":"x","tag":"b"}`:                  `n: want int, got "x"`,
		`{"n":1,"tag":"a"}`:                    `n: no such field`,
		`{"tag":"c"}`:                          `tag: want "a" | "b", got "c"`,
		`{"in":{"tag":"b","n":0.5},"tag":"b"}`: `in.n: want int`,
		`{"other":1}`:                          `want {in?: `,
	} {
		if got := outcome(load(t, nestedChoice).CheckInput([]byte(data))); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", data, got, want)
		}
	}
}

// Without remembered choices this takes 2 to the power of 250 steps.
func TestUnionsInsideUnionsAreTriedOnce(t *testing.T) {
	nest := func(innermost, tail string) string {
		return strings.Repeat(`{"in":`, 250) + innermost + strings.Repeat(tail, 250)
	}
	s := load(t, nestedChoice)
	if got, want := outcome(s.CheckInput([]byte(nest(`{"tag":"a"}`, `,"tag":"b"}`)))), nest(`{"tag":"a"}`, `,"tag":"b","n":0}`); got != want {
		t.Errorf("got %.200s", got)
	}
	if got := outcome(s.CheckInput([]byte(nest(`{"tag":"c"}`, `,"tag":"b"}`)))); !strings.Contains(got, `in.in.tag: want "a" | "b"`) {
		t.Errorf("got %.200s", got)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestOneShapeServesManyGoroutinesAndKeepsNothing(t *testing.T) {
	claim := load(t, claimType)
	before := liveHeap()
	var group sync.WaitGroup
	for worker := range 16 {
		group.Go(func() {
			for i := worker; i < 100_000; i += 16 {
				_, err := claim.CheckInput(fmt.Appendf(nil, `{"id":"C-%d","amount":%d}`, i, i%7-1))
				if (err != nil) != (i%7 == 0) {
					t.Errorf("value %d: %v", i, err)
				}
			}
		})
	}
	group.Wait()
	if grown := liveHeap() - before; grown > 1<<20 {
		t.Errorf("100,000 checks left %d bytes behind", grown)
	}
	runtime.KeepAlive(claim)
}

func TestARecordMayHaveHundredsOfFields(t *testing.T) {
	s, given := &Shape{Kind: Record}, map[string]int{}
	for i := range 300 {
		s.Fields = append(s.Fields, Field{Name: fmt.Sprint("f", i), Shape: &Shape{Kind: Int}})
		given[fmt.Sprint("f", i)] = i
	}
	delete(given, "f200")
	data, _ := json.Marshal(given)
	if got := outcome(s.CheckInput(data)); !strings.HasPrefix(got, "f200: required") {
		t.Errorf("got %.100s", got)
	}
	s.Fields[200].Default = jsontext.Value("5")
	if got := outcome(s.CheckInput(data)); !strings.HasSuffix(got, `,"f200":5}`) {
		t.Errorf("got %.100s", got)
	}
}
