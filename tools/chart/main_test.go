package main

import (
	"reflect"
	"testing"
)

func TestBarsStandOnALogarithmicAxis(t *testing.T) {
	got := barsOf(`| Row | ael | Baseline | Ratio | Target | |
| Quick | 1 ms (p99 2 ms) | peer: 10 ms | 0.1 | ≤ 1 | met |
| Slow | 10 ms | exec: 1 ms | 10 | ≤ 0.1 | **missed** |
| No target | 10 ms | exec: 1 ms | 10 |  |  |
| Memory, a call | 2 MB | its input: 1 MB | 2 | ≤ 3 | met |
`)
	want := []bar{
		{Name: "Quick", Baseline: "peer", Ratio: "0.1", Y: 64, Left: 490, Width: 170, Target: 660, Met: true},
		{Name: "Slow", Baseline: "exec", Ratio: "10", Y: 82, Left: 660, Width: 170, Target: 490},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
