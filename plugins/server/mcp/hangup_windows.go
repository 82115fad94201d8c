package main

import "io"

// onHangUp does nothing: on Windows, only the next write shows that a client has gone.
func onHangUp(io.Writer, func()) {}
