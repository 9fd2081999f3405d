package ratings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGenerate(t *testing.T) {
	set := Generate(1, 5000, 40, 300)
	requireWellFormed(t, set)
	assert.Len(t, set.Rows, 5000)
	assert.Equal(t, 40, set.Users)
	assert.InDelta(t, 295, set.Items, 5)

	stars := map[float64]bool{}
	for _, r := range set.Rows {
		stars[r.Value] = true
	}
	assert.Len(t, stars, 10, "every half star from 0.5 to 5")
	assert.Equal(t, set.Digest(), Generate(1, 5000, 40, 300).Digest())
	assert.NotEqual(t, set.Digest(), Generate(2, 5000, 40, 300).Digest())
}

// BenchmarkRead shows the cost of a row as the file grows tenfold.
func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			file := format(Generate(1, rows, rows/100, rows/10))
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				_, err := Read(strings.NewReader(file), Columns{})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
