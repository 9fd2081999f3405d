// Package storetest checks an implementation of [store.Store] against its
// contract. Every store in this module passes it.
package storetest
