calls: score: {pack: "test/process", program: "cat"}

secrets: {
	token: env: "TOKEN"
	both: {env: "A", file: "b"} // want has 2 of the fields env, file
	dollar: env: "$A"           // want cannot be a variable's name
	pasted: "hunter2"           // want want a struct, got .*env: "VARIABLE"
}
registries: {
	folder: {url: "packs", key: ["a.pub", "b.pub"]}
	local: {url: "http://127.0.0.1:5000", key: "a.pub"}
	plain: {url: "http://packs.example", key: "a.pub"}        // want plain HTTP
	login: {url: "https://me:pw@packs.example", key: "a.pub"} // want user name or password
	keyless: {url: "https://packs.example"}                   // want key: is required
	no_keys: {url: "https://packs.example", key: []}          // want key: is empty
	"A/B": {url: "packs", key: "a.pub"}                       // want first part of a pack's name
}
callers: {
	ci: {token: secret: "token", calls: ["*"]}
	twin: {token: secret: "token", calls: []}   // want also the token of "ci"
	open: {}                                    // want calls: is required
	pasted: {token: "abc", calls: []}           // want a token is never written here
	absent: {token: secret: "other", calls: []} // want no secret named "other"
	slip: {calls: ["scroe"]}                    // want no call named "scroe".*did you mean "score"
}
expose: ["score", "other"] // want no call named "other"
reports: hide: ["token"]   // want did you mean "tokens"
