// Package inside is the helper process that a box consists of.
//
// The helper prepares mounts, rules and limits once, then starts one program
// at a time, watches it, and ends whatever it leaves. It exits when its socket
// closes, so that nothing outlives ael.
//
// Landlock, seccomp and version 1 control groups bind a thread and what it
// starts. So one thread is confined once and starts every program, and the
// others stay outside. Where that thread could not start a program under the
// rules, or a program could harm it, a launcher process confines itself
// and becomes the program, which costs a millisecond more.
//
// It starts for every call from the command line, so it imports very little.
package inside
