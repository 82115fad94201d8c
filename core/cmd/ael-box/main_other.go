//go:build !linux || !(amd64 || arm64)

// Command ael-box is the process inside a box, which this system does not have.
package main

import "os"

func main() {
	_, _ = os.Stderr.WriteString("ael-box needs Linux on amd64 or arm64\n")
	os.Exit(1)
}
