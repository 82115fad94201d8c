_cat: {pack: "test/process", program: "cat"}
_function: {pack: "test/script", program: "a", entry: "f", runtime: version: "3"}
_pair: {a: string, b: string}

secrets: token: env: "TOKEN"

calls: {
	by_stdin: _cat & {input: _pair, args: ["-n"]}
	by_all: _cat & {input: {_pair, c: string}, args: [{from: "a"}], env: B: {from: "b"}, stdin: from: "c"}
	by_both: _cat & {input: _pair, args: [{from: "a"}], stdin: "json"}
	whole: _function & {input: _pair}
	by_name: _function & {input: _pair, keywords: true}

	piped: _function & {input: _pair, stdin: "json"}                           // want takes its input as arguments
	dashed: _function & {input: a: string, args: [{flag: "--a", from: "a"}]}  // want has no command line
	filed: _function & {resultFile: "out.json"}                                // want is what it returns
	tabled: _function & {decode: "csv"}                                        // want is not decoded
	unfilled: _cat & {input: _pair, args: ["--a=${a}"]}                        // want is not filled in
	braced: _cat & {input: _pair, args: ["{{ b }}"]}                           // want is not filled in
	meant: _cat & {input: _pair, args: ["${a}"], stdin: "json"}
	unrelated: _cat & {input: _pair, args: ["${c}"]}
	filter: _cat & {input: _pair, args: ["{a}"]}
	by_dialog: {pack: "test/terminal", program: "sh", input: a: string, dialog: [{expect: ">", send: from: "a"}]}

	lost: _cat & {
		input: a:  string
		input: b?: int // want calls.lost.input.b: reaches the program by no route
		args: [{from: "a"}]
	}
	nested: _cat & {
		input: size: w: int
		input: size: h: int // want input.size.h: reaches the program by no route.*from: "size.h"
		args: [{join: ["w=", {from: "size.w"}]}]
	}
	silent: _cat & {input: a: string, stdin: "none"}      // want input.a: reaches
	scalar: _cat & {input: string, stdin: "none"}         // want input: reaches
	function: _function & {input: a: string, args: ["1"]} // want input.a: reaches.*keywords
	terminal: {pack: "test/terminal", program: "sh", input: a: string} // want input.a: reaches.*dialog

	slip: _cat & {input: name: string, args: [{from: "nmae"}]} // want no field "nmae".*did you mean "name"
	no_input: _cat & {args: [{from: "a"}]}                     // want has no input
	no_input2: _cat & {stdin: "json"}                          // want has no input
	not_text: _cat & {input: n: int, stdin: from: "n"}         // want not text or bytes
	secret: _cat & {env: T: secret: "tokn"}                    // want no secret named "tokn".*did you mean "token"
	once: _cat & {input: a: [...int], args: [{from: "a", once: true}]} // want once: needs a flag
	no_file: _cat & {args: [{resultFile: true}]}               // want has no result file

	gap: _cat & {input: {a?: string, b: string}, args: [{from: "a"}, {from: "b"}]} // want args\[0\]: "a" is optional
	gap_fixed: _cat & {input: a?: string, args: [{from: "a"}, "out.txt"]}          // want "a" is optional
	gap_nested: _cat & {input: {a?: x: int, b: int}, args: [{from: "a.x"}, {from: "b"}]} // want "a.x" is optional
	last: _cat & {input: {a?: string, b: string}, args: [{from: "b"}, {from: "a"}, "--format", "json"]}
	flagged: _cat & {input: {a?: string, b: string}, args: [{from: "a", flag: "-a"}, {from: "b"}]}
	defaulted: _cat & {input: {a: *"x" | string, b: string}, args: [{from: "a"}, {from: "b"}]}

	path_field: _cat & {input: a: string, paths: b: {under: "data", access: "read"}} // want no field "b"
	path_type: _cat & {input: a: int, paths: a: {under: "data", access: "read"}}     // want not text or a list of text
	path_list: _cat & {input: a: [...string], paths: a: {under: ".", access: "read"}}
	overwrite: _cat & {input: a: string, paths: a: {under: "d", access: "read", overwrite: true}} // want never overwritten

	resident: _cat & {
		start: "resident"
		input: {_pair, c: string}
		stdin: "json"
		paths: a: {under: "data", access: "read"} // want cannot have paths
		env: B: from: "b"                         // want cannot have a variable
		args: [{from: "c"}]                       // want cannot have an argument
	}
	resident_function: _function & {start: "resident", input: a: int, args: [{from: "a"}]}

	csv: _cat & {decode: "csv", result: [...string]}     // want "csv" gives a list of records
	csv_fits: _cat & {decode: "csv", result: [...{a: int}]}
	jsonl: _cat & {decode: "jsonl", result: a: int}      // want "jsonl" gives a list
	lines: _cat & {decode: "lines", result: string}      // want "lines" gives a list
	text: _cat & {decode: "text", result: int}           // want "text" gives text
	raw: _cat & {decode: "bytes", result: string}        // want "bytes" gives bytes
	none: _cat & {decode: "none", result: string}        // want gives no result
	media: _cat & {mediaType: "image/png"}               // want only a result of bytes
	unread: _cat & {decode: "none", resultFile: "a.txt"} // want no result to read

	here: _cat & {permissions: write: ["out", "."]}      // want write\[1\]: .* covers ael.cue
	above: _cat & {permissions: write: ["out/../.."]}    // want covers ael.cue
	lock: _cat & {permissions: write: ["ael.lock"]}      // want covers ael.lock
	store: _cat & {permissions: write: ["~/ael/cache"]}  // want covers \$AEL_HOME
	home: _cat & {permissions: write: ["~"]}             // want covers \$AEL_HOME
	staged: _cat & {input: a: string, paths: a: {under: ".", access: "write"}} // want paths.a.under: .* covers ael.cue
}
