package ratings

import (
	"math"
	"math/rand/v2"
)

// Generate returns rows ratings of half a star to five stars, by at most the given
// numbers of users and items. They depend only on the arguments.
//
// Each is a user's bias plus an item's bias plus the match of their hidden tastes,
// plus noise, so there is something to learn. A few items draw most of the
// ratings, as in real catalogues, so there is something to cache.
func Generate(seed uint64, rows, users, items int) *Set {
	const (
		mean  = 3.4
		noise = 0.4
	)
	random := rand.New(rand.NewPCG(seed, 0))
	popularity := rand.NewZipf(random, 1.1, 50, uint64(items-1))
	people, catalogue := population{random: random}, population{random: random}

	set := &Set{Rows: make([]Rating, rows)}
	for k := range set.Rows {
		u, i := people.member(random.Uint64N(uint64(users))), catalogue.member(popularity.Uint64())
		value := mean + u.bias + i.bias + noise*random.NormFloat64()
		for d := range u.taste {
			value += u.taste[d] * i.taste[d]
		}
		set.Rows[k] = Rating{u.number, i.number, min(max(math.Round(2*value)/2, 0.5), 5)}
	}
	set.Users, set.Items = len(people.members), len(catalogue.members)
	return set
}

// A member is a generated user or item.
type member struct {
	number int32
	bias   float64
	taste  [3]float64
}

// A population invents its members as they first appear.
type population struct {
	random  *rand.Rand
	members map[uint64]member
}

func (p *population) member(id uint64) member {
	const biasSpread, tasteSpread = 0.4, 0.6
	m, ok := p.members[id]
	if ok {
		return m
	}
	m = member{number: int32(len(p.members)), bias: biasSpread * p.random.NormFloat64()}
	for d := range m.taste {
		m.taste[d] = tasteSpread * p.random.NormFloat64()
	}
	if p.members == nil {
		p.members = map[uint64]member{}
	}
	p.members[id] = m
	return m
}
