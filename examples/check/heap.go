package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// spareSmallHeap puts the next collection off until the heap has 160 MiB, and calls itself after that
// one. Parsers make much garbage from a small heap, and a large one must not be multiplied by a higher GOGC.
func spareSmallHeap(struct{}) {
	const (
		leastGoal = 160 << 20
		// The runtime takes the heap to be at least this large.
		leastLive = 4 << 20
	)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	growth := int(100*leastGoal/max(live[0].Value.Uint64(), leastLive)) - 100
	debug.SetGCPercent(max(growth, 100))
	runtime.AddCleanup(new(*int), spareSmallHeap, struct{}{})
}
