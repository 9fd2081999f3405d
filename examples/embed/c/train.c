/* Trains a table through the library, on the CPU, and checks it against the same arithmetic in plain C. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "suri_embed.h"

enum { ROWS = 1000, WIDTH = 8, BAGS = 64, LENGTH = 3, IDS = BAGS * LENGTH, STEPS = 20 };
static const float rate = 0.05f;

static float plain[ROWS][WIDTH], rows[ROWS][WIDTH], out[BAGS][WIDTH];
static int64_t ids[IDS];
static int32_t offsets[BAGS + 1];
static const suri_batch batch = {.ids = ids, .id_count = IDS, .offsets = offsets, .bag_count = BAGS};

#define EXPECT(want, call) expect(want, call, #call)
#define MUST(call) expect(SURI_OK, call, #call)

static void expect(suri_status want, suri_status got, const char *call) {
	if (got != want) {
		fprintf(stderr, "%s returned %d, not %d: %s\n", call, got, want, got ? suri_error() : "");
		exit(1);
	}
	if (got) printf("refused, as it should be: %s\n", suri_error());
}

static void agree(const char *what, float got, float want) {
	if (!(fabsf(got - want) <= 1e-5f)) {
		fprintf(stderr, "%s is %g, but plain C has %g\n", what, got, want);
		exit(1);
	}
}

/* step draws a batch, and moves each bag's sum towards one. */
static void step(suri_tables tables) {
	for (int i = 0; i < IDS; i++) ids[i] = rand() % ROWS;
	MUST(suri_prefetch(tables, 0, &batch));
	MUST(suri_forward(tables, 0, *out, BAGS * WIDTH));
	for (int bag = 0; bag < BAGS; bag++)
		for (int k = 0; k < WIDTH; k++) {
			float sum = 0;
			for (int i = offsets[bag]; i < offsets[bag + 1]; i++) sum += plain[ids[i]][k];
			agree("an output", out[bag][k], sum);
			out[bag][k] -= 1; /* the gradient of half the squared error */
		}
	MUST(suri_backward(tables, 0, *out, BAGS * WIDTH));
	for (int i = 0; i < IDS; i++)
		for (int k = 0; k < WIDTH; k++) plain[ids[i]][k] -= rate * out[i / LENGTH][k];
}

/* mistakes shows that a bad call gets a status and a message. The steps after it show that it does no harm. */
static void mistakes(suri_tables tables) {
	EXPECT(SURI_ORDER, suri_backward(tables, 0, *out, BAGS * WIDTH));
	EXPECT(SURI_ARGUMENT, suri_prefetch(tables, 0, NULL));
	EXPECT(SURI_ARGUMENT, suri_read_rows(tables, 1, 0, *rows, WIDTH));
	EXPECT(SURI_ARGUMENT, suri_commit(tables));

	ids[5] = ROWS;
	MUST(suri_prefetch(tables, 0, &batch));
	EXPECT(SURI_ARGUMENT, suri_forward(tables, 0, NULL, BAGS * WIDTH));
	EXPECT(SURI_ARGUMENT, suri_forward(tables, 0, *out, WIDTH));
	EXPECT(SURI_BOUNDS, suri_forward(tables, 0, *out, BAGS * WIDTH));
}

int main(void) {
	suri_config config = {
		.tables = &(suri_table){.rows = ROWS, .width = WIDTH}, .table_count = 1,
		.device = SURI_CPU, .learning_rate = rate, .strict = 1, .l1_rows = ROWS / 4,
	};
	suri_tables tables;
	MUST(suri_open(&tables, &config));
	MUST(suri_read_rows(tables, 0, 0, *plain, ROWS * WIDTH));
	for (int bag = 0; bag <= BAGS; bag++) offsets[bag] = bag * LENGTH;

	for (int i = 0; i < STEPS; i++) {
		if (i == STEPS / 2) mistakes(tables);
		step(tables);
	}

	MUST(suri_read_rows(tables, 0, 0, *rows, ROWS * WIDTH));
	for (int row = 0; row < ROWS; row++)
		for (int k = 0; k < WIDTH; k++) agree("a weight", rows[row][k], plain[row][k]);
	MUST(suri_close(tables));
	EXPECT(SURI_ARGUMENT, suri_close(tables));
	printf("%d steps agree with plain C\n", STEPS);
}
