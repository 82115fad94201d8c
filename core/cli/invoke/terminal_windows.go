package invoke

import "os"

const keyboardPath = "CONIN$"

// Windows has no signal for it.
func notifyResize(chan<- os.Signal) {}
