// An executable file, or a bare name to look up on PATH.
program!: string
