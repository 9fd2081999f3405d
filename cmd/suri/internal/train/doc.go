// Package train fits a recommender to ratings through tiered embedding tables, and predicts with it.
//
// The model is a matrix factorisation: a prediction is the mean rating, plus a
// bias for the user and one for the item, plus the dot product of their vectors.
// It minimises squared error with an L2 penalty, by row-wise Adagrad. Every tenth
// rating is held out to measure it.
//
// The trained rows depend only on the ratings, the [Settings], the number of
// epochs and the back end: not on cache sizes, shards, timing or interruptions.
package train
