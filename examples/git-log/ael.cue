calls: log: {
	description: "List a repository's latest commits."
	pack:        "execution/process"
	program:     "git"
	input: {
		count:   *10 | int & >0 & <=1000
		author?: string
		// Only commits that changed one of these files.
		files?: [...string]
	}
	args: [
		"--git-dir=repository/.git", "log", "--format=%an: %s",
		{flag: "--max-count=", from: "count"},
		{flag: "--author=", from: "author"},
		"--", {from: "files"},
	]
	// The machine's own git settings are not granted, and are not wanted here.
	env: GIT_CONFIG_NOSYSTEM: "1"
	decode: "lines"
	result: [...string]
	permissions: read: ["repository/.git"]
}
