package main

import (
	"context"
	"runtime"

	"github.com/suri/suri/event"
)

// byHostFunctions enqueues the whole graph and returns.
func byHostFunctions(sim *simulation) {
	inbox := sim.messages()
	for step := range sim.steps {
		for d, p := range sim.parts {
			outgoing := inbox[(d+1)%sim.domains][step+1]
			p.stream.Wait(inbox[d][step].Event)
			sim.compute(d, step)
			p.stream.HostFunc(func(context.Context) error {
				sim.send(d, step, outgoing.arrived)
				return nil
			})
		}
	}
	for d, p := range sim.parts {
		p.stream.Wait(inbox[d][sim.steps].Event)
		// A stream that has failed sends no more, so its neighbour gets the error instead.
		event.AfterFunc(p.stream.Record(), func(err error) {
			if err != nil {
				for _, m := range inbox[(d+1)%sim.domains] {
					m.arrived(err)
				}
			}
		})
	}
}

// byPolling asks each subdomain in turn, without pause, whether it can go on.
// This is the loop that host functions replace.
func byPolling(sim *simulation) {
	inbox := sim.messages()
	steps := make([]int, sim.domains)
	running := make([]event.Event, sim.domains)
	for finished := 0; finished < sim.domains; runtime.Gosched() {
		finished = 0
		for d, p := range sim.parts {
			switch step := steps[d]; {
			case running[d] != nil && isDone(running[d]):
				if running[d].Err() != nil {
					return // the stream keeps the error
				}
				sim.send(d, step, inbox[(d+1)%sim.domains][step+1].arrived)
				running[d], steps[d] = nil, step+1
			case running[d] != nil || !isDone(inbox[d][step]):
			case step == sim.steps:
				finished++
			default:
				sim.compute(d, step)
				running[d] = p.stream.Record()
			}
		}
	}
}

func isDone(e event.Event) bool {
	select {
	case <-e.Done():
		return true
	default:
		return false
	}
}
