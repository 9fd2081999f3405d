package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	minRounds = 5
	maxRounds = 51

	// A run shorter than this is sensitive to what the other contender left
	// behind (cold caches, parked threads, a GPU context to switch), so each
	// turn begins with one that is not counted.
	shortRun   = 50 * time.Millisecond
	shortBurst = 3
)

// A measurement is the outcome of one case.
type measurement struct {
	ours, baseline time.Duration // medians; baseline is zero if it did not run
	missing        error         // why the baseline did not run, if it is not installed
}

// measure warms both contenders, gives them alternate turns until the budget is
// spent, and checks their results.
func measure(ctx context.Context, c Case, rounds int, budget time.Duration) (m measurement, err error) {
	c.Ours.Name = "suri"
	contenders := []Contender{c.Ours}
	if c.Baseline.Run != nil {
		switch _, err := attempt(c.Baseline.Run); {
		case errors.Is(err, ErrMissing):
			m.missing = err
		case err != nil:
			return m, fmt.Errorf("%s: %w", c.Baseline.Name, err)
		default:
			contenders = append(contenders, c.Baseline)
		}
	}
	if _, err := attempt(c.Ours.Run); err != nil { // compiles the kernels, so its time says nothing
		return m, err
	}

	samples := make([][]time.Duration, len(contenders))
	warm, burst := 0, 1
	deadline := time.Now().Add(budget)
	for round := 0; round < rounds || round < maxRounds && time.Now().Before(deadline); round++ {
		if err := ctx.Err(); err != nil {
			return m, err
		}
		var longest time.Duration
		for i, contender := range contenders {
			times, err := turn(contender, warm, burst)
			if err != nil {
				return m, fmt.Errorf("%s: %w", contender.Name, err)
			}
			samples[i] = append(samples[i], times...)
			longest = max(longest, slices.Min(times))
		}
		if round == 0 && longest < shortRun {
			warm, burst = 1, shortBurst
		}
	}

	for _, contender := range contenders {
		if contender.Check == nil {
			return m, fmt.Errorf("%s has no Check", contender.Name)
		}
		if _, err := attempt(func() (any, error) { return nil, contender.Check() }); err != nil {
			return m, fmt.Errorf("%s gave a wrong result: %w", contender.Name, err)
		}
	}
	m.ours = median(samples[0])
	if len(samples) > 1 {
		m.baseline = median(samples[1])
	}
	return m, nil
}

// turn runs c warm+counted times and returns the last counted times.
func turn(c Contender, warm, counted int) ([]time.Duration, error) {
	times := make([]time.Duration, warm+counted)
	for i := range times {
		var err error
		if times[i], err = attempt(c.Run); err != nil {
			return nil, err
		}
	}
	return times[warm:], nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
