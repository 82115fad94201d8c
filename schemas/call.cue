package schemas

#Call: {
	description?: string

	// name the pack that runs it, such as pack: "execution/process"; ael pack search lists them
	pack!: =~"^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)+$"

	// list more folders of the program's own code, as in code: ["lib"]
	code?: [...#Text]

	input?:  _
	result?: _

	// an argument is "text", {from: "field"}, {join: [...]} or {resultFile: true}; an object may add flag: "--name"
	args?: [...string | {
		from?: #Text
		// join takes "text", {from: "field"} and {resultFile: true}
		join?: [#Part, ...#Part]
		resultFile?: true
		flag?:       #Text
		hyphen?:     bool
		once?:       bool
	}]

	// write stdin: "json", "none" or {from: "field"}
	stdin?: "json" | "none" | {from!: #Text}

	decode?: "json" | "jsonl" | "csv" | "lines" | "text" | "bytes" | "none"

	// write a media type, such as "image/png"
	mediaType?: =~"^[\\w.+-]+/[\\w.+-]+(;.*)?$"

	// give a file name with no folder, such as "out.json"; the file is in the run's temporary folder
	resultFile?: =~"^[^/\\\\]+$" & !="." & !=".."

	// list the exit codes from 0 to 255 that are not failures, as in success: [0, 1]
	success?: [uint8, ...uint8]

	// a variable is "text", {secret: "name"}, {from: "field"} or {inherit: true}
	env?: [string]: string | {secret?: #Text, from?: #Text, inherit?: true}

	dir?: #Text

	// write paths: FIELD: {under: "folder", access: "read"}; access may also be "write"
	paths?: [string]: {
		under!:     #Text
		access!:    "read" | "write"
		overwrite?: bool
	}

	// write permissions: {read: ["data"], write: ["out"], network: ["host:443"]}, or "unconfined"
	permissions?: #Permissions

	// write times as "500ms", sizes as "64MiB" and counts as 8
	limits?: #Limits

	start?:   "cold" | "warm" | "resident"
	confirm?: bool

	// name a worker
	on?:         #Text
	repeatable?: bool
}

// The core acts on these fields, but a call may use one only if the
// options.cue of its pack has it.
#PackFields: {
	// name the file or command to run
	program?: #Text

	// name the function or class to start at
	entry?:    #Text
	keywords?: bool

	// write runtime: {version: ">=3.9"}; it may add a path and a list of flags
	runtime?: {
		// write the version in quotes, such as "3.11" or ">=20 <25"
		version?: #Text
		path?:    #Text
		flags?: [...string]
	}

	// write the pattern that ends an answer, such as ">>> $"
	prompt?: #Text

	// a step is {expect: "pattern", send: "text"}; send may be {from: "field"} or {secret: "name"}
	dialog?: [...{
		expect!: #Text
		send!: string | {from?: #Text, secret?: #Text}
	}]
}

#Part: string | {from?: #Text, resultFile?: true}

#Permissions: "unconfined" | {
	read?: [...#Text]
	write?: [...#Text]
	// write network: ["db.example:5432", "*.example.com:443"], or network: "any"
	network?: "any" | [...#Text]
	sockets?: [...#Text]
	devices?: [...#Text]
	spawn?: bool
}

#Limits: {
	deadline?:    string
	grace?:       string
	input?:       string
	output?:      string
	memory?:      string
	cpu?:         string
	processes?:   int
	temp?:        string
	concurrency?: int
}
