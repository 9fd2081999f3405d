/* Suri's embedding tables, for C. docs/embedding.md says what they do, and docs/interop.md how they
 * share memory and streams. Any thread may call; calls on the same tables take turns. */
#ifndef SURI_EMBED_H
#define SURI_EMBED_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
	SURI_OK,
	SURI_ARGUMENT,      /* an argument is bad, and the call did nothing */
	SURI_ORDER,         /* the call is out of order, and did nothing */
	SURI_BOUNDS,        /* strict tables refused a batch: no row has changed, and no batch is in flight */
	SURI_OUT_OF_MEMORY, /* what was asked for does not fit */
	SURI_FAILED,        /* close the tables, and open them again to go on from the last commit */
} suri_status;

/* suri_error describes the calling thread's last failure. The text lasts until its next one. */
const char *suri_error(void);

/* A suri_tables names open tables, and is never zero. */
typedef uint64_t suri_tables;

/* A suri_stream is a cudaStream_t, cast to an integer. Zero is the legacy default stream, and the CPU's only one. */
typedef uintptr_t suri_stream;

enum { SURI_CPU = -1 };
enum { SURI_SUM, SURI_MEAN };
enum { SURI_SGD, SURI_ROWWISE_ADAGRAD, SURI_ADAM, SURI_PARTIAL_ROWWISE_ADAM };

typedef struct {
	int64_t rows, width;
} suri_table;

typedef struct {
	const suri_table *tables; /* feature i reads table i */
	int32_t table_count;
	int32_t device;           /* SURI_CPU, or the number of a GPU */
	int32_t pooling, method;
	float learning_rate;      /* if zero, that of the last commit, or else 0.01 */
	int32_t strict;           /* refuse a batch with a bad id or offset, rather than repair it and log */
	uint64_t seed;            /* of the first weights */
	int64_t l1_rows, l2_rows; /* of the caches; with none, all rows are on the device */
	const char *folder;       /* for commits, and for rows that are in no cache; if NULL, host memory */
} suri_config;

/* A suri_batch has all the bags of the first feature, then all those of the second, and so on. */
typedef struct {
	const int64_t *ids;
	const float *weights;   /* one for each id, or NULL */
	const int32_t *offsets; /* one more than bags: bag i is the ids from offsets[i] to offsets[i+1] */
	int64_t id_count, bag_count;
} suri_batch;

/* Go has no const, so its side of these declarations needs names for the types. */
typedef const suri_config suri_const_config;
typedef const suri_batch suri_const_batch;
typedef const float suri_const_float;

/* suri_open goes on from the folder's last commit, if it has one. */
suri_status suri_open(suri_tables *tables, suri_const_config *config);

/* suri_close waits for all work, and does not commit. Streams given to the tables must last until it returns. */
suri_status suri_close(suri_tables tables);

/* The calls of a step take arrays that the tables' device can address, and keep none of them.
 *
 * On a GPU a call returns when its work is on the stream, as a launch does; docs/interop.md says
 * when it must wait first. On the CPU it returns when it has finished with its arrays. */

/* suri_prefetch copies a batch, and starts to bring its rows to the device. Two may be in flight. */
suri_status suri_prefetch(suri_tables tables, suri_stream stream, suri_const_batch *batch);

/* suri_forward pools the oldest batch. Out has a row for each sample, with the features side by side. */
suri_status suri_forward(suri_tables tables, suri_stream stream, float *out, int64_t count);

/* suri_weight_gradients comes between forward and backward, and gives the gradient of a batch's weights. */
suri_status suri_weight_gradients(suri_tables tables, suri_stream stream, float *out, int64_t id_count, suri_const_float *grad, int64_t count);

/* suri_backward takes the gradient of the output, updates the batch's rows, and ends the batch. */
suri_status suri_backward(suri_tables tables, suri_stream stream, suri_const_float *grad, int64_t count);

/* suri_release ends the oldest batch with no update. */
suri_status suri_release(suri_tables tables, suri_stream stream);

suri_status suri_set_learning_rate(suri_tables tables, float rate);

/* These wait for the steps so far. Rows are in host memory: count numbers, from the row first on. */
suri_status suri_read_rows(suri_tables tables, int32_t table, int64_t first, float *rows, int64_t count);
suri_status suri_write_rows(suri_tables tables, int32_t table, int64_t first, suri_const_float *rows, int64_t count);
suri_status suri_commit(suri_tables tables);

#ifdef __cplusplus
}
#endif

#endif
