#Address: {city: string, zip?: string}
#Tree: {name: string, below?: [...#Tree]}

_cat: {pack: "execution/process", program: "cat"}
_sh: {pack: "execution/shell", shell: "sh"}

calls: {
	echo: _cat & {
		description: "Give the input back."
		input: {id: int & >=0, note?: string, home?: #Address}
		result: {id: int, note?: string, home?: #Address}
	}

	// One for each outcome.
	fails: _sh & {command: "echo partial; echo 'no such table' >&2; exit 3", result: n: int}
	lies: _sh & {command: #"echo '{"n": "many"}'"#, result: n: int}
	crashes: _sh & {command: "kill -SEGV $$"}
	missing: {pack: "execution/process", program: "./gone"}
	late: _sh & {command: "sleep 600", limits: {deadline: "200ms", grace: "100ms"}}
	floods: _sh & {command: "yes", limits: output: "1KiB"}
	no_pack: {pack: "execution/jvm", program: "app.jar", runtime: version: "17"}
	guarded: _sh & {command: "echo done", confirm: true}
	tiny: _cat & {input: {note: string}, limits: input: "64B"}

	nap: _sh & {
		command: #"echo napping >&2; sleep "$1" & wait; echo woke"#
		input: seconds: number
		args: [{from: "seconds"}]
		limits: deadline: "10m"
	}
	counts: _sh & {
		command: #"for n in 1 2 3; do echo "step $n é" >&2; echo "{\"n\": $n}"; sleep 0.1; done"#
		decode:  "jsonl"
		result: [...{n: int}]
	}
	chatter: _sh & {command: "yes >&2", limits: deadline: "10m"}
	either: _cat & {input: {cat: string} | {dog: string}, result: {cat: string} | {dog: string}}
	tree: _cat & {input: #Tree, result: #Tree}
	words: _sh & {command: #"printf 'one\n"two"'"#}
	quiet: _sh & {command: "echo tidied", decode: "none"}
	picture: _sh & {command: #"printf '\211PNG\r\n'"#, decode: "bytes", mediaType: "image/png"}
	report: _sh & {command: #"printf '%%PDF\377'"#, decode: "bytes", mediaType: "application/pdf"}
	shows: _cat & {input: file: string, args: [{from: "file"}], paths: file: {under: "out", access: "read"}}
	saves: _sh & {command: "true", permissions: write: ["out"]}
	fetches: _sh & {command: "true", permissions: network: ["localhost:1"]}
	shouts: {pack: "execution/terminal", program: "tr", args: ["a-z", "A-Z"], confirm: true}
	shell: {
		pack:    "execution/terminal"
		program: "sh"
		env: PS1: "ready> "
		prompt: "ready> $"
	}
}
