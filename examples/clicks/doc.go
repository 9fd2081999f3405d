// Clicks trains a small click model on hashed ids, and serves it over HTTP while it trains.
//
// Users, ads and sites are strings, whose hashes are the ids of three tables of two widths. Campaigns
// come and go, so the rows of old ads expire. Every round of steps is committed in the background,
// and the server moves to each commit once it is durable.
//
//	go run ./examples/clicks -wait    # add -tags cuda for the GPU
//	curl 'localhost:8080/predict?user=user-3&ad=ad-1001&site=site-1'
//
// With -dir the model lives in a folder, and a second run goes on from the last commit.
package main

//go:generate go tool surigen
