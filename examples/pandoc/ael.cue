calls: convert: {
	description: "Convert a document. The files' extensions choose the formats."
	pack:        "execution/process"
	program:     "pandoc"
	input: {source: string, target: string}
	paths: source: {under: "in", access: "read"}
	paths: target: {under: "out", access: "write"}
	args: [{from: "source"}, {flag: "--output=", from: "target"}]
	decode: "none"
}
