package main

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	"github.com/ael-lang/ael/schemas/callproto"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func TestMain(m *testing.M) {
	// The command line, which is parsed later, can ask for others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// echoOf is a call that takes and gives one type, written as a cache stores it, with ' for ".
func echoOf(t *testing.T, text string) (*callproto.Method, protoreflect.MethodDescriptor) {
	t.Helper()
	var s shape.Shape
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &s); err != nil {
		t.Fatal(err)
	}
	described, err := callproto.Describe([]run.Callable{{Name: "echo", Input: &s, Result: &s}})
	if err != nil {
		t.Fatal(err)
	}
	file, err := protodesc.NewFile(fileDescriptor(described), nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, described.Text())
	}
	return described.Methods[0], file.Services().Get(0).Methods().Get(0)
}

const everything = `{'kind':'record','rest':{'kind':'any'},'fields':[
	{'name':'id','shape':{'kind':'int'}},
	{'name':'tags','shape':{'kind':'list','items':{'kind':'text'}}},
	{'name':'note','shape':{'kind':'union','options':[{'kind':'text'},{'kind':'null'}]}},
	{'name':'is-on','optional':true,'shape':{'kind':'bool'}},
	{'name':'is_on','optional':true,'shape':{'kind':'bytes'}},
	{'name':'big','optional':true,'shape':{'kind':'int','bounds':[{'op':'>=','value':0},{'op':'<=','value':18446744073709551615}]}},
	{'name':'grid','optional':true,'shape':{'kind':'list','items':{'kind':'list','items':{'kind':'number'}}}},
	{'name':'gaps','optional':true,'shape':{'kind':'list','items':{'kind':'union','options':[{'kind':'int'},{'kind':'null'}]}}},
	{'name':'by_name','optional':true,'shape':{'kind':'record','rest':{'kind':'int'}}},
	{'name':'any','optional':true,'shape':{'kind':'any'}},
	{'name':'tree','optional':true,'shape':{'kind':'ref','name':'T'}}],
	'defs':{'T':{'kind':'union','name':'T','options':[
		{'kind':'record','fields':[{'name':'leaf','shape':{'kind':'number'}}]},
		{'kind':'record','fields':[{'name':'kids','shape':{'kind':'list','items':{'kind':'ref','name':'T'}}}]}]}}}`

const unsetLists = `{'kind':'record','fields':[
	{'name':'usual','default':[1],'shape':{'kind':'list','items':{'kind':'int'}}},
	{'name':'maybe','shape':{'kind':'union','options':[{'kind':'list','items':{'kind':'int'}},{'kind':'null'}]}}]}`

// The protobuf library, given the served descriptors, stands for any client.
func TestMessagesMeanTheSameToProtobufAsToTheCall(t *testing.T) {
	for _, each := range []struct{ shape, message, value string }{
		{everything, `{"id":"0"}`, `{"id":0,"tags":[],"note":null}`},
		{everything, `{"id":"-9223372036854775808","tags":["","é"],"note":"` + strings.Repeat("n", 200) + `","is-on":false,"is_on":"/wA=","big":"18446744073709551615"}`,
			`{"id":-9223372036854775808,"tags":["","é"],"note":"` + strings.Repeat("n", 200) + `","is-on":false,"is_on":"/wA=","big":18446744073709551615}`},
		{everything, `{"id":"1","grid":[{"value":[1.5,2,1e21]},{}],"gaps":[{"value":"0"},{}],"by_name":{"":"0"}}`,
			`{"id":1,"grid":[[1.5,2,1e+21],[]],"gaps":[0,null],"by_name":{"":0},"tags":[],"note":null}`},
		{everything, `{"id":"1","any":"[9007199254740993]","tree":{"kids":[{"leaf":0},{}]},"other_fields":"{\"x\":12345678901234567890}"}`,
			`{"id":1,"any":[9007199254740993],"tree":{"kids":[{"leaf":0},{"kids":[]}]},"x":12345678901234567890,"tags":[],"note":null}`},
		{everything, `{"id":"1","grid_is_empty":true,"by_name_is_empty":true}`, `{"id":1,"grid":[],"by_name":{},"tags":[],"note":null}`},
		{unsetLists, `{}`, `{"maybe":null}`},
		{unsetLists, `{"usual_is_empty":true,"maybe_is_empty":true}`, `{"usual":[],"maybe":[]}`},
		{`{'kind':'list','items':{'kind':'bool'}}`, `{"input":[true,false]}`, `[true,false]`},
		{`{'kind':'text'}`, `{"input":""}`, `""`},
	} {
		method, descriptor := echoOf(t, each.shape)
		request, want, got := dynamicpb.NewMessage(descriptor.Input()), dynamicpb.NewMessage(descriptor.Output()), dynamicpb.NewMessage(descriptor.Output())
		if protojson.Unmarshal([]byte(each.message), request) != nil || protojson.Unmarshal([]byte(strings.Replace(each.message, `"input"`, `"result"`, 1)), want) != nil {
			t.Fatalf("the descriptors do not take %s", each.message)
		}
		sent, _ := proto.Marshal(request)
		if input, problem := inputOf(method, sent); string(input) != each.value {
			t.Errorf("%s\n got %s, %v\nwant %s", each.message, input, problem, each.value)
		}
		reply, err := responseOf(method, jsontext.Value(each.value))
		if err != nil || proto.Unmarshal(reply, got) != nil || !proto.Equal(got, want) {
			t.Errorf("%s\n got %v, %v\nwant %v", each.value, got, err, want)
		}
	}
}

func TestAResultIsRefusedRatherThanRounded(t *testing.T) {
	method, _ := echoOf(t, everything)
	for result, want := range map[string]string{
		`{"id":9223372036854775808}`:         "id: 9223372036854775808 cannot be held by int64",
		`{"tree":{"leaf":9007199254740993}}`: "tree: leaf: 9007199254740993 cannot be held by double",
		`{"tree":{"leaf":1e999}}`:            "tree: leaf: 1e999 cannot be held by double",
	} {
		if _, err := responseOf(method, jsontext.Value(result)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", result, err)
		}
	}
}

func TestARequestThatCannotBeJSONNamesItsField(t *testing.T) {
	method, descriptor := echoOf(t, everything)
	encode := func(text string) []byte {
		message := dynamicpb.NewMessage(descriptor.Input())
		if err := protojson.Unmarshal([]byte(text), message); err != nil {
			t.Fatal(err)
		}
		data, _ := proto.Marshal(message)
		return data
	}
	for want, message := range map[string][]byte{
		"grid[1][0]: want number, got NaN":  encode(`{"grid":[{},{"value":["NaN"]}]}`),
		`any: "1,\"id\":2" is not JSON`:     encode(`{"any":"1,\"id\":2"}`),
		"other_fields is not a JSON object": encode(`{"other_fields":"[]"}`),
		"nested more than 256":              encode(`{"tree":` + strings.Repeat(`{"kids":[`, 200) + strings.Repeat(`]}`, 200) + `}`),
		"number 7, that its type does not":  protowire.AppendVarint(protowire.AppendTag(nil, 7, protowire.VarintType), 1),
		"the field note is cut short":       encode(`{"note":"abc"}`)[:7],
	} {
		if _, problem := inputOf(method, message); problem == nil || !strings.Contains(problem.Message, want) {
			t.Errorf("got %v, want %s", problem, want)
		}
	}

	whole := encode(`{"id":"5","tags":["a"],"grid":[{"value":[1,2]}],"gaps":[{"value":"300"}],"by_name":{"k":"1"},"tree":{"kids":[{"leaf":1}]}}`)
	rapid.Check(t, func(t *rapid.T) {
		damaged := append([]byte(nil), whole...)
		damaged[rapid.IntRange(0, len(whole)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		input, problem := inputOf(method, damaged)
		if problem == nil && (proto.Unmarshal(damaged, dynamicpb.NewMessage(descriptor.Input())) != nil || !jsontext.Value(input).IsValid()) {
			t.Fatalf("%x was read as %s", damaged, input)
		}
	})
}
