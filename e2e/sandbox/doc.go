// Package sandbox tests confinement and limits on every kind of Linux host.
//
// The test binary plays four parts. Started by go test, it makes each kind of
// host and starts itself there. There it runs the tests whose names begin with
// TestHere. In their boxes it is the program, performing one act. In a virtual
// machine it is also the first process.
package sandbox
