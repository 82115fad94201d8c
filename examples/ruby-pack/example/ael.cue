calls: words: {
	pack:    "acme/ruby"
	program: "words.rb"
	runtime: version: ">=2.7"
	input: text:   string
	result: words: 3
}
