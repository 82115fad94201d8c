include: [
	"absent.cue", // want cannot read absent.cue: no such file
	".",          // want not a regular file
	3,            // want want a file name in quotes
]
