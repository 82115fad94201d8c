#Order: {nonce: string, tenant: string, act: "answer" | "fail" | "garble" | "flood" | "litter", pause: number, target: string}

// served lists each tenant that the process has worked for.
#Receipt: {nonce: string, served: [...string]}

_work: {
	input:  #Order
	result: #Receipt
	permissions: write: ["ledger"]
	limits: {deadline: *"30s" | string, grace: "200ms", output: "16KiB"}
}
_shell: _work & {
	pack:    "execution/process"
	program: "./work.sh"
	args: ["--", {from: "nonce"}, {from: "tenant"}, {from: "act"}, {from: "pause"}, {from: "target"}]
}
_python: _work & {pack: "execution/python", program: "work.py", entry: "work", keywords: true, runtime: version: "3"}

calls: {
	cold:    _shell
	limited: _shell & {limits: {memory: "64MiB", processes: 32, temp: "1MiB", concurrency: 4}}
	save:    _shell & {paths: target: {under: "disk/out", access: "write"}}
	stall:   _shell & {limits: deadline: "100ms"}
	warm:    _python & {start: "warm"}
	kept:    _python & {start: "resident"}
	far:     _python & {start: "resident", on: "single"}
	pooled:  _shell & {on: "pool"}
}
grants: {relay: calls: ["cold"], inner: calls: ["kept"]}
deployments: split: place: inner: "process"
expose: ["cold", "limited", "save", "stall", "warm", "kept", "far", "pooled", "relay", "chain"]

_tls: {ca: "certs/ca.pem", cert: "certs/caller.pem", key: "certs/caller.key"}
workers: single: {address: "127.0.0.1:7004", tls: _tls, reconnect: "2s"}
workers: pool: {nats: "tls://@BROKER@", pool: "farm", tls: _tls, reconnect: "2s"}

for name in ["acme", "birch", "cedar"] {
	secrets: (name): env: "TOKEN_\(name)"
	callers: (name): {token: secret: name, calls: ["*"]}
}
callers: board: {device: "@DEVICE@", calls: ["*"]}
callers: caller: calls: ["*"]
