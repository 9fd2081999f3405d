// How the workloads of bench/plain call their twins.
#include "twin.h"

#define PARTICLES(ARG) NUM(n), ARG(x), ARG(y), ARG(z), ARG(ux), ARG(uy), ARG(uz)

static void run(void) {
	if (KERNEL(lbm_ghost)) run_lbm_ghost(OUT(dst), IN(src), NUM(n), NUM(omega));
	if (KERNEL(lbm_periodic)) run_lbm_periodic(OUT(dst), IN(src), NUM(n), NUM(omega));
	if (KERNEL(pic_push)) run_push(PARTICLES(OUT), IN(e), IN(b), NUM(g), NUM(qm), NUM(dt));
	if (KERNEL(lj)) run_lj(NUM(n), OUT(force), IN(pos), IN(count), IN(neigh), NUM(si), NUM(sk), NUM(cut2));
	if (KERNEL(blackscholes)) run_bs(NUM(n), OUT(price), IN(spot), IN(strike), IN(years), IN(put), NUM(r), NUM(v));
	if (KERNEL(bude)) run_bude(NUM(n), NUM(m), OUT(energy), IN(pose), IN(atom), IN(charge));
	if (KERNEL(xsbench)) run_lookup(NUM(n), OUT(out), IN(grid), NUM(points), IN(nnuc), IN(mats), IN(conc), NUM(width));
	if (KERNEL(mandel)) run_mandel(OUT(out), NUM(n), NUM(limit));

#ifndef TWIN_ISPC // memory limits the rest
	if (KERNEL(pic_deposit)) run_deposit(PARTICLES(IN), OUT(rho), OUT(cur), NUM(g), NUM(q));
	if (KERNEL(spmv27) || KERNEL(spmvpl)) run_spmv(NUM(n), OUT(y), IN(ptr), IN(col), IN(val), IN(x));
	if (KERNEL(spmv27_warp) || KERNEL(spmvpl_warp)) run_spmv_warp(NUM(n), OUT(y), IN(ptr), IN(col), IN(val), IN(x));
	if (KERNEL(stencil7)) run_stencil7(OUT(out), IN(in), NUM(n), NUM(a), NUM(b));
	if (KERNEL(stencil25)) {
		W5 w = {{NUM(w0), NUM(w1), NUM(w2), NUM(w3), NUM(w4)}};
		run_stencil25(OUT(out), IN(in), NUM(n), w);
	}
#endif
}
