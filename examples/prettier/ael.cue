calls: format: {
	description: "Format source code in this project's style."
	pack:        "execution/javascript"
	module:      "prettier"
	runtime: version: ">=20"
	input: {
		text:   string
		parser: *"babel" | "typescript" | "css" | "json" | "markdown" | "yaml"
	}
	args: ["--config=.prettierrc", "--no-editorconfig", {flag: "--parser=", from: "parser"}]
	stdin: from: "text"
	permissions: read: [".prettierrc"]
}
