// How the workloads of bench/heldout call their twins.
#include "twin.h"

static void run(void) {
	if (KERNEL(align)) run_align(NUM(n), OUT(distance), IN(bases), IN(start));
	if (KERNEL(kmeans)) run_kmeans(NUM(n), OUT(cluster), IN(points), IN(centres), NUM(k), NUM(dims));
	if (KERNEL(kinetics)) run_kinetics(NUM(n), OUT(mixture), OUT(temperature), IN(reactions), NUM(count), NUM(steps), NUM(dt));
	if (KERNEL(advect)) run_advect(OUT(out), IN(in), NUM(n), IN(u), IN(v), IN(w), NUM(dt));
	if (KERNEL(bilateral)) run_bilateral(OUT(out), IN(in), NUM(width), NUM(height), NUM(space), NUM(tone));
	if (KERNEL(relax)) run_relax(NUM(n), OUT(next), OUT(parent), IN(distance), IN(first), IN(edges));
}
