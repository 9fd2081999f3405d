package main

import (
	"fmt"
	"math/rand/v2"
)

// The made-up traffic: so many users and sites, and so many ads at a time. Each step ends the oldest
// campaign and begins a new one.
const userCount, siteCount, liveAds = 200, 10, 100

// likes is what the model has to find out: odd users like odd ads, and even users even ones.
func likes(user, ad int) bool { return user%2 == ad%2 }

// impressions returns the ids of the ads shown in a step, feature after feature, and which were clicked.
func impressions(step int64, samples int) (ids []int64, clicked []bool) {
	random := rand.New(rand.NewPCG(1, uint64(step)))
	ids, clicked = make([]int64, tableCount*samples), make([]bool, samples)
	for i := range samples {
		user, ad, site := random.IntN(userCount), int(step)+random.IntN(liveAds), random.IntN(siteCount)
		ids[users*samples+i] = id(fmt.Sprint("user-", user))
		ids[ads*samples+i] = id(fmt.Sprint("ad-", ad))
		ids[sites*samples+i] = id(fmt.Sprint("site-", site))
		chance := 0.02 + 0.01*float64(site)
		if likes(user, ad) {
			chance += 0.7
		}
		clicked[i] = random.Float64() < chance
	}
	return ids, clicked
}
