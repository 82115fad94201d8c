package shape

import (
	"strings"
	"testing"
)

func TestPairsTakeTheTypesOfTheirFields(t *testing.T) {
	s := load(t, `{'kind':'record','fields':[
		{'name':'n','shape':{'kind':'number'}},
		{'name':'on','shape':{'kind':'bool'}},
		{'name':'blob','shape':{'kind':'bytes'}},
		{'name':'tags','shape':{'kind':'list','items':{'kind':'text'}}},
		{'name':'either','shape':{'kind':'union','options':[{'kind':'text'},{'kind':'int'}]}},
		{'name':'limit','shape':{'kind':'union','options':[{'kind':'int'},{'kind':'null'}]}},
		{'name':'hosts','shape':{'kind':'record','rest':{'kind':'int'}}},
		{'name':'to','shape':{'kind':'record','fields':[{'name':'zip','shape':{'kind':'text'}},{'name':'floor','shape':{'kind':'int'}}]}}]}`)
	for _, each := range [][3]string{
		{``, `n=+007.50 on=True blob=hi`, `{"n":7.50,"on":true,"blob":"aGk="}`},
		{``, `n=12345678901234567890123`, `{"n":12345678901234567890123}`},
		{``, `tags=1`, `{"tags":["1"]}`},
		{``, `tags=a tags=[b]`, `{"tags":["a","[b]"]}`},
		{``, `tags=["a","b"]`, `{"tags":["a","b"]}`},
		{``, `tags=[]`, `{"tags":[]}`},
		{``, `either=7 limit=`, `{"either":7,"limit":null}`},
		{``, `either=007 limit=007`, `{"either":"007","limit":7}`},
		{``, `hosts.a.example=1`, `{"hosts":{"a.example":1}}`},
		{`{"n": 1, "to": {"zip": "1", "floor": 2}}`, `to.zip=01234`, `{"n":1,"to":{"floor":2,"zip":"01234"}}`},
		{``, `to={"floor":1} to.zip=1`, `{"to":{"floor":1,"zip":"1"}}`},
		{``, `n=1,200`, `n: want number, got "1,200"; write a number like`},
		{``, `n=NaN`, `n: want number`},
		{``, `n=--1`, `n: want number`},
		{``, `on=maybe`, `on: want bool, got "maybe"; write true or false`},
		{``, `n=1 n=2`, `n: given 2 times`},
		{``, `n.x=1`, `n: want number, which has no field "x"`},
		{``, `to.flor=1`, `to.flor: no such field; did you mean "floor"?`},
		{``, `to={`, `to: want a record, got "{"; write it as JSON`},
		{``, "tags=\xff", `tags: the text is not valid UTF-8`},
		{``, `claim.json`, `"claim.json" is not key=value`},
		{`[1]`, `n=1`, `want a record, got [1]`},
		{`{"n":`, `n=1`, `not JSON`},
	} {
		if got := outcome(s.FromPairs([]byte(each[0]), strings.Fields(each[1]))); !strings.HasPrefix(got, each[2]) {
			t.Errorf("%s %s\n got %s\nwant %s", each[0], each[1], got, each[2])
		}
	}
}

func TestPairsReachIntoAChoiceOfRecordsAndNameABareInput(t *testing.T) {
	if got := outcome(load(t, nestedChoice).FromPairs(nil, []string{"tag=a", "in.tag=b", "in.n=2"})); got != `{"tag":"a","in":{"tag":"b","n":2}}` {
		t.Errorf("got %s", got)
	}
	if got := outcome(load(t, `{'kind':'list','items':{'kind':'int'}}`).FromPairs(nil, []string{"input=1", "input=2"})); got != `[1,2]` {
		t.Errorf("got %s", got)
	}
}
