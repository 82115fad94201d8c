package compile

import (
	"cmp"
	"slices"

	"github.com/ael-lang/ael/schemas/shape"
)

func (d *declaration) readOutput() {
	call := d.call
	call.Decode = "text"
	if d.get("result").exists() {
		call.Decode = "json"
	}
	call.Decode = cmp.Or(d.get("decode").text(), call.Decode)
	call.MediaType, call.ResultFile = d.get("mediaType").text(), d.get("resultFile").text()
	call.Success = []int{0}
	if success := d.get("success"); success.exists() && success.sound() {
		_ = success.data().Decode(&call.Success) // The schema has seen to its type.
	}
	if !d.get("decode").sound() {
		return
	}
	switch {
	case call.Decode == "bytes":
		call.MediaType = cmp.Or(call.MediaType, "application/octet-stream")
	case call.MediaType != "":
		d.get("mediaType").doubt("only a result of bytes has a media type").hint(`add decode: "bytes", or remove mediaType`)
	}
	if call.Decode == "none" && call.ResultFile != "" {
		d.get("resultFile").doubt(`with decode: "none" there is no result to read`).hint("remove one of the two")
	}
	if call.Function && call.ResultFile != "" {
		d.get("resultFile").doubt("an entry function's result is what it returns").hint("remove resultFile")
	}
	if call.Function && slices.Contains([]string{"csv", "jsonl", "lines"}, call.Decode) {
		d.get("decode").doubt("what an entry function returns is not decoded").hint("remove decode, and have it return a list")
	}
	if call.Result != nil {
		d.checkDecode()
	}
}

func (d *declaration) checkDecode() {
	result, decode := d.call.Result, d.call.Decode
	want := func(fits bool, gives, example string) {
		if !fits {
			d.get("decode").doubt("%q gives %s, which the result's type does not allow", decode, gives).
				hint("write a type like result: %s, or choose another decode", example)
		}
	}
	switch decode {
	case "csv":
		want(canListOf(result, shape.Record), "a list of records", "[...{name: string}]")
	case "jsonl":
		want(canBe(result, shape.List), "a list", "[...#Item]")
	case "lines":
		want(canListOf(result, shape.Text, shape.Int, shape.Number, shape.Bool), "a list of lines", "[...string]")
	case "text":
		want(canBe(result, shape.Text), "text", "string")
	case "bytes":
		want(canBe(result, shape.Bytes), "bytes", "bytes")
	case "none":
		d.get("decode").doubt(`"none" gives no result, but the call declares one`).hint("remove result, or choose another decode")
	}
}

func canBe(s *shape.Shape, kinds ...shape.Kind) bool {
	return s == nil || slices.ContainsFunc(s.Alternatives(), func(option *shape.Shape) bool {
		return option.Kind == shape.Any || slices.Contains(kinds, option.Kind)
	})
}

func canListOf(s *shape.Shape, kinds ...shape.Kind) bool {
	return slices.ContainsFunc(s.Alternatives(), func(option *shape.Shape) bool {
		return option.Kind == shape.Any || option.Kind == shape.List && canBe(option.Items, kinds...)
	})
}
