// Package storetest checks an implementation of [store.Store] or
// [store.Database] against its contract. Every store in this module passes it.
package storetest
