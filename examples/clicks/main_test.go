package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding/store"
)

func TestMain(m *testing.M) { acctest.Main(m) }

type writerFunc func(line string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestServesWhatItLearnsWhileItTrains(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		plan, learns := schedule{rounds: 3, steps: 20, samples: 1024}, a.Info().Executor != "simt"
		if !learns {
			plan = schedule{rounds: 3, steps: 1, samples: 4}
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		get := func(query string) (p prediction, status int) {
			response, err := http.Get(fmt.Sprintf("http://%s/predict?%s", listener.Addr(), query))
			require.NoError(t, err)
			defer response.Body.Close()
			if response.StatusCode == http.StatusOK {
				require.NoError(t, json.NewDecoder(response.Body).Decode(&p))
			}
			return p, response.StatusCode
		}
		click := func(user, ad int) float32 {
			p, _ := get(fmt.Sprintf("user=user-%d&ad=ad-%d&site=site-1", user, ad))
			return p.Click
		}

		var served []int64 // as each line is logged
		log := writerFunc(func(string) {
			p, _ := get("user=u&ad=a&site=s")
			served = append(served, p.Step/int64(plan.steps))
		})
		require.NoError(t, run(t.Context(), log, a, store.NewMemory(), listener, plan, func() {
			_, status := get("user=u")
			assert.Equal(t, http.StatusBadRequest, status)
			if learns {
				assert.Greater(t, click(2, 80), click(2, 81)+0.4)
				assert.Equal(t, click(2, 1e6), click(2, 10), "an ad that has expired is like one that was never seen")
			}
		}))
		assert.Equal(t, []int64{0, 0, 1, 2}, served)
	})
}
