// How the workloads of bench/fields call their twins.
#include "twin.h"

static void run(void) {
	if (KERNEL(blur)) run_blur(OUT(out), IN(in), NUM(width), NUM(height), IN(weights), NUM(radius));
	if (KERNEL(pagerank)) run_pagerank(NUM(n), OUT(next), IN(rank), IN(first), IN(links), IN(degree), NUM(damping));
	if (KERNEL(raytrace)) run_raytrace(OUT(out), IN(spheres), NUM(count), NUM(n), NUM(bounces));
	if (KERNEL(tridiagonal)) run_tridiagonal(OUT(u), OUT(upper), IN(old), IN(k), NUM(rows), NUM(cols));
	if (KERNEL(transport)) run_transport(NUM(n), OUT(depth), OUT(scatters), IN(layers), NUM(thickness), NUM(free_path));
	if (KERNEL(assemble)) run_assemble(NUM(n), OUT(residual), IN(u), IN(nodes), IN(elements));
}
