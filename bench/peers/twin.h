// The main program of a set of twins, in C, CUDA C++ or ISPC. The set defines run, which calls the
// kernel that the harness has opened and names its arguments:
//
//	if (KERNEL(scale)) run_scale(NUM(n), OUT(y), IN(x));
//
// A buffer is made when it is first named, which is in a run that is not counted. It is read from
// its file or, if there is a number of that name, is so many zero bytes.
#pragma once

#include <sys/stat.h>

#ifdef __CUDACC__
#include "peer.cuh"

// A twin_pointer converts to any pointer, as void * does in C.
struct twin_pointer {
	void *p;
	template <class T> operator T *() const { return (T *)p; }
};
#define TWIN_POINTER(p) twin_pointer{p}
#define twin_ms peer_busy_ms
#define twin_zeros peer_device_alloc<char>
#define twin_input peer_device_input<char>
#define twin_output peer_device_output<char>
#define twin_free cudaFree
#else
#include "peer.h"

#define TWIN_POINTER(p) p
#define twin_ms peer_wall_ms
#define twin_zeros peer_alloc
#define twin_input peer_input
#define twin_output peer_output
#define twin_free free
#endif

#define KERNEL(name) (strcmp(twin_kernel, #name) == 0)
#define NUM(name) twin_number(#name)
#define IN(name) TWIN_POINTER(twin_buffer(#name, 0))
#define OUT(name) TWIN_POINTER(twin_buffer(#name, 1))

typedef struct {
	const char *name;
	double number;
	void *data; // null for a number
	size_t bytes;
	int is_output;
} twin_argument;

enum { TWIN_MAX_ARGUMENTS = 32 };
static twin_argument twin_arguments[TWIN_MAX_ARGUMENTS];
static int twin_count;
static const char *twin_kernel;

static twin_argument *twin_find(const char *name) {
	for (int i = 0; i < twin_count; i++)
		if (strcmp(twin_arguments[i].name, name) == 0) return &twin_arguments[i];
	return NULL;
}

static twin_argument *twin_add(const char *name) {
	if (twin_count == TWIN_MAX_ARGUMENTS) peer_fail("too many arguments", name);
	twin_argument *a = (twin_argument *)memset(&twin_arguments[twin_count++], 0, sizeof *a);
	a->name = name;
	return a;
}

static double twin_number(const char *name) {
	twin_argument *a = twin_find(name);
	if (!a) peer_fail("no such parameter", name);
	return a->number;
}

static void *twin_buffer(const char *name, int is_output) {
	twin_argument *a = twin_find(name);
	if (a && a->data) return a->data;
	if (a) {
		a->data = twin_zeros(a->bytes = a->number);
	} else {
		struct stat file;
		if (stat(name, &file)) peer_fail("no such input", name);
		a = twin_add(name);
		a->data = twin_input(name, a->bytes = file.st_size);
	}
	a->is_output = is_output;
	return a->data;
}

// twin_open takes "KERNEL name=value ...".
static void twin_open(const char *request) {
	static char *words;
	free(words);
	twin_kernel = strtok(words = strdup(request), " \n");
	for (char *name; (name = strtok(NULL, "=\n"));) twin_add(name)->number = atof(strtok(NULL, " \n"));
}

static void twin_save(void) {
	for (twin_argument *a = twin_arguments; a < twin_arguments + twin_count; a++)
		if (a->is_output) twin_output(a->name, (char *)a->data, a->bytes);
}

static void twin_close(void) {
	while (twin_count > 0) twin_free(twin_arguments[--twin_count].data);
}

static void run(void);

int main(void) {
	char *request = NULL;
	for (size_t room = 0; getline(&request, &room, stdin) > 0; fflush(stdout)) {
		if (strcmp(request, "run\n") == 0) {
			printf("%.6f\n", twin_ms(run));
			continue;
		}
		if (strcmp(request, "save\n") == 0)
			twin_save();
		else if (strcmp(request, "close\n") == 0)
			twin_close();
		else
			twin_open(request + strlen("open "));
		puts("done");
	}
	return 0;
}
