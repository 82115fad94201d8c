// A script, or in its place an installed npm package.
program?: string
module?:  string & !=""

// An exported function to call in place of the program's main.
entry?:    string
keywords?: bool

runtime!: {
	version!: string
	path?:    string
	flags?: [...string]
}
