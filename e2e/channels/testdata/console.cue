#Claim: {
	id:     =~"^C-[0-9]+$"
	amount: number & >=0
	region: *"eu" | "us"
	items: [...{sku: string, qty: int & >0}]
}

_sh: {pack: "execution/shell", shell: "sh"}

calls: {
	score: _sh & {
		description: "Score an insurance claim."
		command:     #"echo 'loaded 412 rules' >&2; echo '{"id": "C-1042", "units": 2, "high": true}'"#
		input:       #Claim
		result: {id: string, units: int, high: bool}
		permissions: read: ["rules"]
	}
	echo: {
		description: "Give the input back."
		pack:        "execution/process"
		program:     "cat"
		input: {id: int, note: string, flag?: bool, any?: _, home?: {city: string}, file?: bytes}
		result: {...}
	}
	markup: _sh & {
		description: "Print <b>markup</b>."
		command:     #"echo '<img src=x onerror="window.hit=1">'; echo '<script>window.hit=1</script>' >&2; exit 1"#
	}
	watch: _sh & {
		description: "Follow the import queue."
		command:     "echo watching >&2; sleep 600"
		input: log?: string
		args: [{from: "log"}]
		paths: log: {under: "rules", access: "read"}
		permissions: network: ["localhost:1"]
	}
}
