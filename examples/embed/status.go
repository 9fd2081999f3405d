package main

/*
#include <pthread.h>
#include <stdlib.h>
#include "suri_embed.h"

// A thread-local array would not do. Go makes the library's thread-local storage static, and dlopen
// has very little of that for all libraries together.
static pthread_key_t message;

__attribute__((constructor)) static void make_key(void) { pthread_key_create(&message, free); }

const char *suri_error(void) {
	const char *text = pthread_getspecific(message);
	return text ? text : "";
}

static void set_error(char *text) {
	free(pthread_getspecific(message));
	pthread_setspecific(message, text);
}
*/
import "C"

import (
	"errors"
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding"
)

// report calls f, and gives its error or its panic to C. A call from C stays on C's thread, so the
// message is that thread's.
func report(f func() error) C.suri_status {
	err := protect(f)
	if err == nil {
		return C.SURI_OK
	}
	C.set_error(C.CString(err.Error()))
	switch {
	case errors.Is(err, errFailed): // whatever its cause
		return C.SURI_FAILED
	case errors.Is(err, acc.ErrOutOfMemory):
		return C.SURI_OUT_OF_MEMORY
	case errors.Is(err, acc.ErrArgument), errors.Is(err, acc.ErrForeign):
		return C.SURI_ARGUMENT
	case errors.Is(err, embedding.ErrOrder):
		return C.SURI_ORDER
	case errors.Is(err, embedding.ErrBounds):
		return C.SURI_BOUNDS
	default:
		return C.SURI_FAILED
	}
}

// protect turns a panic of f, which would end the caller's process, into an error.
func protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	return f()
}
