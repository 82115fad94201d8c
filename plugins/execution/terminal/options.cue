// An executable file, or a bare name to look up on PATH.
program!: string

// ael itself checks the form of these two.
prompt?: _
dialog?: _
