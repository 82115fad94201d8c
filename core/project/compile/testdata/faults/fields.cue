_cat: {pack: "test/process", program: "cat"}

secerts: {} // want unknown field.*did you mean "secrets"
helper: 1   // want a helper's name starts with _

calls: {
	top: {pack: "test/process", progam: "cat"} // want calls.top.progam: unknown field.*did you mean "program"
	no_pack: {program: "cat"}                  // want calls.no_pack.pack: is required
	pack_slip: {pakc: "test/process"}          // want pakc: unknown field.*did you mean "pack"
	pack_name: {pack: "python"}                // want "python" is not allowed here.*execution/process
	no_program: {pack: "test/process"}         // want calls.no_program.program: is required
	not_a_call: "cat"                          // want want a struct, got "cat"
	"Bad-Name": _cat                           // want cannot be a call's name.*name it bad_name

	deep: _cat & {
		limits: deadlin: "1s"                        // want limits.deadlin: unknown field.*"deadline"
		permissions: reed: ["data"]                  // want permissions.reed: unknown field.*"read"
		args: [{form: "a"}]                          // want args\[0\].form: unknown field.*"from"
		env: A: {inhreit: true}                      // want env.A.inhreit: unknown field.*"inherit"
		paths: a: {under: "data", acess: "read"}     // want paths.a.acess: unknown field.*"access"
		input: a: string
	}
	joined: _cat & {args: [{join: ["a", {secret: "s"}]}]} // want join\[1\].secret: unknown field.*join takes

	types: _cat & {
		description: 3            // want want text in quotes, got 3
		args:        "-n"         // want want a list, got "-n"
		confirm:     "yes"        // want want true or false, got "yes"
		decode:      "jsno"       // want want "json", "jsonl", .* or "none", got "jsno".*did you mean "json"
		success: [0, 256]         // want success\[1\]: 256 is not allowed here.*0 to 255
		code: ["lib", 2]          // want code\[1\]: want text
		dir:         string       // want want a value, got string
		resultFile:  "../x"       // want is not allowed here.*no folder
		permissions: "unconfine"  // want did you mean "unconfined"
		start:       null         // want got null
		env: PORT: 8080           // want want text in quotes or a struct, got 8080
	}
	quotes: {pack: "test/process", program: 'cat'}      // want double quotes
	idle: _cat & {confirm?: true, description?: string}  // want confirm: has a \? after its name
	idle_type: _cat & {input?: a: int}                   // want input: has a \? after its name
	idle_deep: _cat & {limits: memory?: "1MiB"}          // want limits.memory: has a \? after its name
	empty: _cat & {success: []}                          // want success: is empty
	nul: _cat & {args: ["a\u0000b"]}                     // want holds a NUL
	two_sources: _cat & {env: A: {inherit: true, secret: "s"}} // want has 2 of the fields // want no secret named "s"
	flag_alone: _cat & {args: [{flag: "-v"}]}            // want has 0 of the fields from, join, resultFile
	variable: _cat & {env: "A=B": "c"}                   // want cannot be a variable's name

	foreign: _cat & {entry: "main"}  // want test/process takes no such field
	foreign2: _cat & {module: "json"} // want module: unknown field
	no_version: {pack: "test/script", program: "a"}                            // want runtime.version: is required.*>=3.9
	no_version2: {pack: "test/script", program: "a", runtime: path: "b"}       // want runtime.version: is required
	version_slip: {pack: "test/script", program: "a", runtime: verison: "3"}   // want did you mean "version"
	version_number: {pack: "test/script", program: "a", runtime: version: 3.11} // want want text in quotes, got 3.11
	version_words: {pack: "test/script", program: "a", runtime: version: "new"} // want not a version
	option: {pack: "test/script", modul: "a", runtime: version: "3"}           // want did you mean "module"
	option_type: {pack: "test/script", module: 1, runtime: version: "3"}       // want module: want text
	option_deep: {pack: "test/tuned", tuning: levle: 1}                        // want tuning.levle: unknown field.*"level"
	option_bound: {pack: "test/tuned", tuning: level: 11}                      // want 11 is not allowed here
	keywords: {pack: "test/script", program: "a", runtime: version: "3", keywords: true} // want no entry function

	patterns: {
		pack:    "test/terminal"
		program: "sh"
		prompt:  "(>"                           // want prompt: .*missing closing \)
		dialog: [{expect: "[", send: "a"}]      // want dialog\[0\].expect: .*missing closing \]
		stdin: "none"                           // want a terminal call has no standard input
	}

	limits: _cat & {limits: {
		deadline:  "soon" // want "soon" is not a time
		grace:     2      // want want text in quotes, got 2.*500ms
		memory:    "lots" // want "lots" is not a size
		output:    "0B"   // want not a size above zero
		temp:      "64"   // want "64" has no unit
		processes: 0      // want not a whole number above zero
	}}
	grants: _cat & {permissions: {
		read: ["*.csv"] // want is a pattern
		network: [
			"db.example:5432", "*.example.com:443", "[::1]:80", "127.0.0.1:1",
			"db.example",             // want not a host and a port
			"https://example.com",    // want not a host and a port
			"example.com:0",          // want not a port
			"example.com:65536",      // want not a port
			"example.com:https",      // want not a port
			"*:443",                  // want not a host's name
			"a.*.com:443",            // want not a host's name
			"127.1:80",               // want not a host's name
			":80",                    // want not a host's name
		]
	}}
}
