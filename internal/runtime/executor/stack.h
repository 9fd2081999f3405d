// Calls a kernel on a stack that is large enough for it.
//
// A kernel runs on the stack of a Go thread, whose size the C library chooses: on Linux 128 KiB with
// musl, and with glibc whatever ulimit -s says. Other systems give a thread megabytes.

#include <stdint.h>

typedef struct {
	void (*entry)(const void *args, void *control, void *scratch, int64_t lo, int64_t hi, int64_t blocks);
	const void *args;
	void *control, *scratch;
	int64_t lo, hi, blocks;
} suri_blocks;

static void *suri_run(void *blocks) {
	suri_blocks *b = blocks;
	b->entry(b->args, b->control, b->scratch, b->lo, b->hi, b->blocks);
	return 0;
}

#if defined(__linux__) && !defined(__ANDROID__)

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// Room for a kernel's variables, its Shared slices, and the copies that a C compiler makes of them.
#define SURI_STACK (2 << 20)

// Runs before Go starts a thread, and raises the default size of their stacks. That takes address
// space, but no memory until it is used.
__attribute__((constructor)) static void suri_raise_stacks(void) {
	pthread_attr_t attr;
	size_t size;
	if (pthread_getattr_default_np(&attr) != 0) return;
	if (pthread_attr_getstacksize(&attr, &size) == 0 && size < 2 * SURI_STACK && pthread_attr_setstacksize(&attr, 2 * SURI_STACK) == 0) {
		pthread_setattr_default_np(&attr);
	}
	pthread_attr_destroy(&attr);
}

static size_t suri_stack_size(void) {
	struct rlimit limit;
	pthread_attr_t attr;
	size_t size = 0;
	if (syscall(SYS_gettid) == getpid()) { // the first thread's stack grows on demand
		if (getrlimit(RLIMIT_STACK, &limit) == 0) size = limit.rlim_cur;
	} else if (pthread_getattr_np(pthread_self(), &attr) == 0) {
		pthread_attr_getstacksize(&attr, &size);
		pthread_attr_destroy(&attr);
	}
	return size;
}

// Returns 0 or an error number. The first thread, or one that a C program started, may have too
// small a stack all the same, and then waits for a new thread to do the work.
static int suri_run_with_room(suri_blocks *b) {
	static __thread int known, roomy;
	if (!known) known = 1, roomy = suri_stack_size() >= SURI_STACK;
	if (roomy) return suri_run(b), 0;

	pthread_attr_t attr;
	pthread_t thread;
	int err = pthread_attr_init(&attr);
	if (err != 0) return err;
	if ((err = pthread_attr_setstacksize(&attr, SURI_STACK)) == 0 && (err = pthread_create(&thread, &attr, suri_run, b)) == 0) {
		err = pthread_join(thread, 0);
	}
	pthread_attr_destroy(&attr);
	return err;
}

#else

static int suri_run_with_room(suri_blocks *b) { return suri_run(b), 0; }

#endif
