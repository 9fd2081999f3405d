// Package exchange makes and reads the messages of a step whose rows are dealt out to ranks. Key k is
// local key k/ranks of rank k%ranks, its owner. Each rank sends each owner:
//
//  1. its marks, which give the lengths of the other messages;
//  2. a request for each position of its batch that has a key of that owner;
//  3. in the backward pass, a term for each bag with such a position: the bag's gradient.
//
// Between the last two, the owner answers with the weights of each distinct row.
//
// No message holds a partial sum. A bag is pooled where it came from, and a row's terms are added by
// its owner in the order of feature, rank and position. That is their order in the one batch that has
// the ranks' samples end to end, so no result depends on the number of ranks.
package exchange

//go:generate go tool surigen
