package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/suri/suri/cmd/suri/internal/ratings"
)

// holdOutEvery makes the last rating of every ten a test rating.
const holdOutEvery = 10

// An example is a rating as the kernels see it.
type example struct {
	user, item int32
	target     float32 // in standard deviations from the mean
}

// A dataset holds ratings in standard units, so that one learning rate and one
// penalty suit a scale of five stars and a scale of a hundred points alike.
type dataset struct {
	examples       []example
	training, test []int32 // indices of examples
	users, items   int
	mean, unit     float64 // of the training ratings; unit is their standard deviation
}

func split(set *ratings.Set) *dataset {
	d := &dataset{examples: make([]example, len(set.Rows)), users: set.Users, items: set.Items}
	for i := range int32(len(set.Rows)) {
		if i%holdOutEvery == holdOutEvery-1 {
			d.test = append(d.test, i)
		} else {
			d.training = append(d.training, i)
		}
	}

	// Measuring from the first rating makes the deviation of equal ratings exactly zero.
	origin := set.Rows[0].Value
	d.mean = origin + average(d.training, func(i int32) float64 { return set.Rows[i].Value - origin })
	d.unit = math.Sqrt(average(d.training, func(i int32) float64 { return square(set.Rows[i].Value - d.mean) }))
	if d.unit == 0 {
		d.unit = 1
	}
	for i, r := range set.Rows {
		d.examples[i] = example{r.User, r.Item, float32((r.Value - d.mean) / d.unit)}
	}
	return d
}

// meanRMSE returns the test error of always predicting the training mean.
func (d *dataset) meanRMSE() float64 {
	return d.unit * math.Sqrt(average(d.test, func(i int32) float64 { return square(float64(d.examples[i].target)) }))
}

// shuffled returns an epoch's order, which depends on no earlier epoch.
func shuffled(indices []int32, seed uint64, epoch int) []int32 {
	order := slices.Clone(indices)
	rand.New(rand.NewPCG(seed, uint64(epoch))).Shuffle(len(order), func(i, j int) {
		order[i], order[j] = order[j], order[i]
	})
	return order
}

// average returns NaN if there are no indices.
func average(indices []int32, f func(int32) float64) float64 {
	var sum float64
	for _, i := range indices {
		sum += f(i)
	}
	return sum / float64(len(indices))
}

func square(x float64) float64 { return x * x }
