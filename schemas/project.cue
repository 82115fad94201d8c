// The schema of ael.cue.
//
// A project is compared with it field by field, and never unified with it, so
// users' own types stay as open or closed as they wrote them. The comment on a
// field is the hint for a fault in that field. Alternatives are told apart by
// their kind, so write at most one struct and one list among them.
package schemas

#Project: {
	// list more files by name, as in include: ["types.cue"]
	include?: [...#Text]

	// write calls: NAME: {pack: "execution/process", program: "..."}
	calls?: [string]: #Call

	// write secrets: NAME: {env: "VARIABLE"} or {file: "path"}
	secrets?: [string]: {
		env?:  #Text
		file?: #Text
		// mask: false lets the secret appear in output
		mask?: bool
	}

	// write registries: NAME: {url: "https://packs.example", key: "keys/name.pub"}
	registries?: [string]: {
		url!: #Text
		// name the publisher's public key file, or a list of such files
		key!: #Text | [#Text, ...#Text]
	}

	// write callers: NAME: {token: {secret: "name"}, calls: ["score"]}
	callers?: [string]: {
		// a token is never written here: declare a secret, and write token: {secret: "name"}
		token?: {secret!: #Text}
		// name the serial line of a board, such as device: "/dev/ttyUSB0"
		device?: #Text
		tenant?: #Text
		// list what this caller may call, or write calls: ["*"]
		calls!: [...#Text]
	}

	// write grants: NODE: {calls: ["score"], folders: notes: {path: "notes", access: "read"}}
	grants?: [string]: #Grant

	// write models: NAME: {pack: "model/openai", url: "http://127.0.0.1:8080/v1", model: "name"}
	models?: [string]: #Model

	// write mcpServers: NAME: {pack: "execution/process", program: "..."}
	mcpServers?: [string]: #Call

	// write toolchains: LANGUAGE: version: "3.11"
	toolchains?: [string]: #Toolchain

	// write workers: NAME: {address: "host:7443", tls: {ca: "ca.pem", cert: "me.pem", key: "me.key"}}
	workers?: [string]: {
		address?: #Text
		// a pool has, in place of address, nats: "tls://host:4222" and pool: "name"
		nats?: #Text
		pool?: #Text
		// write tls: {ca: "ca.pem", cert: "me.pem", key: "me.key"}; ael certs makes such files
		tls!: {ca!: #Text, cert!: #Text, key!: #Text}
		// write how long to try to get a lost link back, as in reconnect: "1m"
		reconnect?: #Text
	}

	// write deployments: NAME: place: COMPONENT: "process"
	deployments?: [string]: #Deployment

	// list what the channels serve, as in expose: ["score"]
	expose?: [...#Text]

	// write reports: false, or reports: {hide: ["tokens"], off: ["http"]}
	reports?: bool | {
		hide?: [..."time" | "tokens" | "tokens.input" | "tokens.output" | "tokens.total"]
		off?: [..."cli" | "http" | "grpc" | "websocket" | "socket" | "mcp" | "gateway"]
	}
}

#Text: string & !=""
