// Package bench measures ael against its baselines, in turn and in one run.
//
// "make bench" runs it, and ROWS=pattern picks benchmarks by name. Each
// benchmark adds rows to one table, which is printed at the end.
package bench
