// Package soak puts mixed load from several tenants on every channel, while it
// kills processes, fills the disk and edits the project.
//
// It runs in mount, process and network namespaces and control groups of its
// own, so all that it sees there, to kill or to find left over, is its own.
// The seed decides the requests and the faults, but not how they interleave.
package soak
