#!/usr/bin/env bash
# Usage: heat.sh PROGRAM RANKS CORES [POINTS [STEPS]]
#
# Times examples/heat, built with -tags mpi, on RANKS ranks of CORES cores each and as one process
# on all those cores. A time is the least of three runs, less that of a run with no steps.
# SURI_MPIRUN is the launcher, of MPICH or Open MPI.
set -euo pipefail
(($# >= 3)) || { sed -n '2s/# //p' "$0" >&2; exit 2; }
program=$1 ranks=$2 cores=$3 points=${4:-4096} steps=${5:-1000}
read -ra mpirun <<<"${SURI_MPIRUN:-mpirun}"

# milliseconds RANKS CORES STEPS
milliseconds() {
	# shellcheck disable=SC2016 # each rank expands it
	local pin='first=$(($0 * ${PMI_RANK:-$OMPI_COMM_WORLD_RANK})); exec taskset -c "$first-$((first + $0 - 1))" "$@"' start
	for _ in 1 2 3; do
		start=$(date +%s%N)
		"${mpirun[@]}" --bind-to none -n "$1" bash -c "$pin" "$2" "$program" -n "$points" -steps "$3" -o /dev/null >/dev/null || exit
		echo $((($(date +%s%N) - start) / 1000000))
	done | sort -n | sed -n 1p
}

stepping() {
	local all none
	all=$(milliseconds "$1" "$2" "$steps") && none=$(milliseconds "$1" "$2" 0) && echo $((all - none))
}

one=$(stepping 1 $((ranks * cores)))
many=$(stepping "$ranks" "$cores")
echo "$steps steps of $points×$points: $one ms in one process of $((ranks * cores)) cores, $many ms on $ranks ranks of $cores"
awk "BEGIN { printf \"speed %.2f\n\", $one / $many }"
