package schemas

#Grant: {
	// list the calls that it may run, as in calls: ["score"]
	calls?: [...#Text]

	// list the models that it may ask, as in models: ["main"]
	models?: [...#Text]

	// list what it may offer to a model, as in tools: ["score", "SERVER.TOOL"]
	tools?: [...#Text]

	// write folders: NAME: {path: "notes", access: "read"}; access may also be "write"
	folders?: [string]: {
		path!:   #Text
		access!: "read" | "write"
	}

	// write times as "500ms", sizes as "64MiB" and counts as 8
	limits?: {
		deadline?:    string
		memory?:      string
		depth?:       int & >0
		tokens?:      int & >0 & <=1000000000000
		turns?:       int & >0 & <=1000000
		input?:       string
		output?:      string
		concurrency?: int
	}
}

#Toolchain: {
	// write the version in quotes, such as "3.11" or ">=20 <25"
	version!: #Text
	path?:    #Text
	flags?: [...string]

	// name the pack that builds and runs this language
	pack?: #Text

	// write permissions: {read: ["data"], write: ["out"], network: ["host:443"]}, or "unconfined"
	permissions?: #Permissions

	// write times as "500ms", sizes as "64MiB" and counts as 8
	limits?: #Limits
}

#Deployment: {
	// write place: NAME: "process", or NAME: {address: "host:7443", tls: {ca: "ca.pem", cert: "me.pem", key: "me.key"}}
	place?: [string]: "process" | {
		address!: #Text
		// write tls: {ca: "ca.pem", cert: "me.pem", key: "me.key"}; ael certs makes such files
		tls!: {ca!: #Text, cert!: #Text, key!: #Text}
		// list the common names of the certificates that may say whom they act for, as in senders: ["front"]
		senders?: [...#Text]
	}

	// name the serial line through which a board reaches calls, such as gateway: "/dev/ttyUSB0"
	gateway?: #Text

	// list the packs whose runtimes a minimal image holds, as in includes: ["execution/python"]
	includes?: [...#Text]
}
