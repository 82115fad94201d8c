// A script, or in its place a module as "python -m" takes it.
program?: string
module?:  string & !=""

// A function to call in place of the program's main.
entry?:    string
keywords?: bool

runtime!: {
	version!: string
	path?:    string
	flags?: [...string]
}
