// What cgo cannot say: MPI's handles are macros, and of another type in each MPI. Go holds
// communicators as Fortran's integers, and requests as bytes.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>

#define TRY(call) do { int code = (call); if (code != MPI_SUCCESS) return code; } while (0)

// suri_init starts MPI, and undoes what that does to signals. Go needs its own handlers to turn
// a fault into a panic, and any other must run on the signal stack.
static inline int suri_init(void) {
	struct sigaction before[NSIG] = {0}, after;
	for (int s = 1; s < NSIG; s++) sigaction(s, NULL, &before[s]);
	int level, code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
	for (int s = 1; s < NSIG; s++) {
		if (sigaction(s, NULL, &after) || after.sa_handler == before[s].sa_handler) continue;
		after.sa_flags |= SA_ONSTACK;
		sigaction(s, before[s].sa_handler == SIG_DFL ? &after : &before[s], NULL);
	}
	return code;
}

static inline int suri_serialized(void) {
	int level;
	return MPI_Query_thread(&level) == MPI_SUCCESS && level >= MPI_THREAD_SERIALIZED;
}

// suri_knows_cuda asks Open MPI, MPICH and those built on them. Others lack the function.
static inline int suri_knows_cuda(void) {
	int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
	return query && query();
}

static inline int suri_world(void) { return MPI_Comm_c2f(MPI_COMM_WORLD); }

static inline int suri_null(int comm) { return MPI_Comm_f2c(comm) == MPI_COMM_NULL || MPI_Comm_f2c(comm) == (MPI_Comm)0; }

static inline void suri_abort(void) { MPI_Abort(MPI_COMM_WORLD, 1); }

typedef struct { int comm, inter, rank, size, node, node_rank, node_size; } suri_place;

// suri_join makes a copy of a communicator, on which errors are returned, and another of the ranks on this machine.
static inline int suri_join(int parent, suri_place *p) {
	MPI_Comm comm, node;
	TRY(MPI_Comm_test_inter(MPI_Comm_f2c(parent), &p->inter));
	if (p->inter) return MPI_SUCCESS;
	TRY(MPI_Comm_dup(MPI_Comm_f2c(parent), &comm));
	p->comm = MPI_Comm_c2f(comm);
	TRY(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
	TRY(MPI_Comm_rank(comm, &p->rank));
	TRY(MPI_Comm_size(comm, &p->size));
	TRY(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
	p->node = MPI_Comm_c2f(node);
	TRY(MPI_Comm_rank(node, &p->node_rank));
	return MPI_Comm_size(node, &p->node_size);
}

static inline int suri_all_gather(char *all, char *own, int size, int comm) {
	return MPI_Allgather(own, size, MPI_BYTE, all, size, MPI_BYTE, MPI_Comm_f2c(comm));
}

static inline int suri_leave(int comm) {
	MPI_Comm c = MPI_Comm_f2c(comm);
	return MPI_Comm_free(&c);
}

// A suri_result is passed by value, so that Go need not allocate what MPI writes to.
typedef struct { uint64_t request; int code, done; } suri_result;

_Static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a request fits in 64 bits");

static inline suri_result suri_start(int send, uintptr_t at, int size, int peer, int tag, int comm) {
	MPI_Request request = MPI_REQUEST_NULL;
	suri_result r = {0};
	r.code = send ? MPI_Isend((void *)at, size, MPI_BYTE, peer, tag, MPI_Comm_f2c(comm), &request)
		: MPI_Irecv((void *)at, size, MPI_BYTE, peer < 0 ? MPI_ANY_SOURCE : peer, tag, MPI_Comm_f2c(comm), &request);
	memcpy(&r.request, &request, sizeof request);
	return r;
}

static inline MPI_Request suri_request(uint64_t bytes) {
	MPI_Request request;
	memcpy(&request, &bytes, sizeof request);
	return request;
}

static inline suri_result suri_test(uint64_t bytes) {
	MPI_Request request = suri_request(bytes);
	suri_result r = {bytes};
	r.code = MPI_Test(&request, &r.done, MPI_STATUS_IGNORE);
	return r;
}

// Few MPIs can cancel a send, so it is only forgotten.
static inline suri_result suri_cancel(int send, uint64_t bytes) {
	MPI_Request request = suri_request(bytes);
	return (suri_result){bytes, send ? MPI_Request_free(&request) : MPI_Cancel(&request), send};
}
