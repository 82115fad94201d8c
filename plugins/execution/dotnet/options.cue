// The .dll that "dotnet build" or "dotnet publish" made.
program!: string

runtime!: {
	version!: string
	path?:    string
	flags?: [...string]
}
