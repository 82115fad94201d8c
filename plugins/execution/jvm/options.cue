// A .jar, a folder of classes or one .java file.
program!: string

// More jars and folders. "lib/*" is every jar in lib.
classpath?: [...string]

// The main class.
entry?: string

runtime!: {
	version!: string
	path?:    string
	flags?: [...string]
}
