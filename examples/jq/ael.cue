calls: query: {
	description: "Run a jq filter on a JSON value."
	pack:        "execution/process"
	program:     "jq"
	input: {filter: string, data: _}
	stdin: "json"
	args: ["--compact-output", {join: [".data | (", {from: "filter"}, ")"]}]
	decode: "jsonl"
	result: [...]
	limits: deadline: "5s"
}
