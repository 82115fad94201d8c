// The shell's name, such as "sh" or "bash", or its path.
shell!: string & !=""

// Its text. The call's args arrive as "$1", "$2" and so on.
command!: string
