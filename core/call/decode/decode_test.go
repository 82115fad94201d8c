package decode

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/shape"
)

func of(kind shape.Kind) *shape.Shape { return &shape.Shape{Kind: kind} }

func rows(fields ...shape.Field) *shape.Shape {
	return &shape.Shape{Kind: shape.List, Items: &shape.Shape{Kind: shape.Record, Fields: fields}}
}

var stock = rows(shape.Field{Name: "sku", Shape: of(shape.Text)}, shape.Field{Name: "qty", Shape: of(shape.Int)})

func decoded(t *testing.T, format, output string, result *shape.Shape) string {
	t.Helper()
	value, err := Output(format, []byte(output), result, 0)
	if err != nil {
		return err.Error()
	}
	return string(value.JSON)
}

func TestTablesAsToolsWriteThem(t *testing.T) {
	for _, table := range []string{
		"sku,qty\na b,2\n", "sku,qty\r\na b,2", "\uFEFFsku;qty\na b;2\n", "sku\tqty\na b\t2\n", "sku|qty\na b|2\n",
		"\"sku\",\"qty\"\n\"a b\",\"2\"\n", "\n\nsku,qty\n,\n \na b,2\n,,\n", "sep=;\r\nsku;qty\r\na b;2\r\n",
		"sku, qty\na b, 2\n", "SKU;Qty\na b;2\n", "sku,qty,\na b,2,\n", "\xff\xfes\x00k\x00u\x00,\x00q\x00t\x00y\x00\n\x00a\x00 \x00b\x00,\x002\x00",
	} {
		if got := decoded(t, "csv", table, stock); got != `[{"sku":"a b","qty":2}]` {
			t.Errorf("%q gave %s", table, got)
		}
	}
}

func TestAHeaderSaysHowItsCellsAreSpacedAndNamed(t *testing.T) {
	notes := rows(shape.Field{Name: "sku", Shape: of(shape.Text)}, shape.Field{Name: "note", Shape: of(shape.Text), Optional: true})
	for table, want := range map[string]string{
		"sku, note\na, \"b, c\"\nd, \n": `[{"sku":"a","note":"b, c"},{"sku":"d"}]`,
		"sku,note\na, b\n":              `[{"sku":"a","note":" b"}]`,
		"sku,Note\na,b\n":               `[{"sku":"a","note":"b"}]`,
		"sku,Note,note\na,b,c\n":        `[{"sku":"a","Note":"b","note":"c"}]`,
	} {
		if got := decoded(t, "csv", table, notes); got != want {
			t.Errorf("%q gave %s", table, got)
		}
	}
}

func TestLinesThatEndInACarriageReturnAloneAreNotTakenForOne(t *testing.T) {
	for output, want := range map[string]string{"a\rb\r": "line 1: lines end in a carriage return", "a\rb\n": `["a\rb"]`, "a\r": `["a"]`} {
		if got := decoded(t, "lines", output, Untyped("lines")); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s", output, got)
		}
	}
}

func TestFaultsInATableNameRowAndColumn(t *testing.T) {
	for table, want := range map[string]string{
		"Stock report\nsku,qty\na,1\n": `row 1: the header has no column "sku"`,
		"sku,qty\ra,1\r":               "row 1: rows end in a carriage return",
		"sku;qty\na;12.000\n":          "row 2, column qty: in a table with semicolons, the point",
		"sku,qty,qty\n":                `row 1, column 3: the header has "qty" twice`,
		"sku,qty\na,1\n(1 row)\n":      "row 3, column qty: the row ends",
		"sku,qty\na,1,5\n":             `row 2, column 3: "5" has no header`,
		"sku,qty\n\"a\nb\",1\nc,\"2\n": "row 4, column 2",
		"sku,qty\ncaf\xe9,1\n":         "line 2: the byte 0xE9 is not UTF-8",
	} {
		if got := decoded(t, "csv", table, stock); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s, want %s", table, got, want)
		}
	}
}

func TestEmptyCells(t *testing.T) {
	result := rows(
		shape.Field{Name: "text", Shape: of(shape.Text)},
		shape.Field{Name: "optional", Shape: of(shape.Int), Optional: true},
		shape.Field{Name: "nullable", Shape: &shape.Shape{Kind: shape.Union, Options: []*shape.Shape{of(shape.Null), of(shape.Int)}}},
		shape.Field{Name: "n", Shape: of(shape.Int)},
	)
	if got := decoded(t, "csv", "text,optional,nullable,n\n,,,1\n", result); got != `[{"text":"","nullable":null,"n":1}]` {
		t.Error(got)
	}
	if got := decoded(t, "csv", "", result); got != "[]" {
		t.Error(got)
	}
	if got := decoded(t, "csv", "sku\n\"\"\na;b\n", rows(stock.Items.Fields[0])); got != `[{"sku":""},{"sku":"a;b"}]` {
		t.Error(got)
	}
}

func TestAnyWrittenTableReadsBack(t *testing.T) {
	type item struct {
		SKU string `json:"sku"`
		Qty int64  `json:"qty"`
	}
	random := rand.New(rand.NewPCG(3, 4))
	letters := []rune("a7 é,;\t|\"\n")
	for range 2000 {
		var table bytes.Buffer
		writer := csv.NewWriter(&table)
		writer.Comma, writer.UseCRLF = rune(",;\t|"[random.IntN(4)]), random.IntN(2) == 0
		records, want := [][]string{{"sku", "qty"}}, []item{}
		for range random.IntN(4) {
			next := item{Qty: random.Int64()}
			for range random.IntN(6) {
				next.SKU += string(letters[random.IntN(len(letters))])
			}
			records, want = append(records, []string{next.SKU, strconv.FormatInt(next.Qty, 10)}), append(want, next)
		}
		_ = writer.WriteAll(records)
		var got []item
		text := decoded(t, "csv", table.String(), stock)
		if err := json.Unmarshal([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gave %s", table.String(), text)
		}
	}
}

func TestLogLineBesideJSON(t *testing.T) {
	for output, want := range map[string]string{
		"loading\n{\"a\":\n1}\n": "loading", "one\ntwo\n[1]": "one", "{\"a\": 1}\ndone\n": "done", "{\"a\": \n": "", "only words\n": "",
	} {
		if line, _ := LogLine([]byte(output)); string(line) != want {
			t.Errorf("%q gave %q", output, line)
		}
	}
}
