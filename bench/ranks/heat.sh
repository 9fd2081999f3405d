#!/usr/bin/env bash
# Usage: heat.sh PROGRAM RANKS CORES [POINTS [STEPS]]
#
# Times examples/heat, built with -tags mpi, on RANKS ranks of CORES cores each and as one process
# on all those cores. A time is the least of three runs.
# SURI_MPIRUN is the launcher, of MPICH or Open MPI.
set -euo pipefail
(($# >= 3)) || { sed -n '2s/# //p' "$0" >&2; exit 2; }
program=$1 ranks=$2 cores=$3 points=${4:-4096} steps=${5:-1000}
read -ra mpirun <<<"${SURI_MPIRUN:-mpirun}"

# seconds RANKS CORES
seconds() {
	# shellcheck disable=SC2016 # each rank expands it
	local pin='first=$(($0 * ${PMI_RANK:-$OMPI_COMM_WORLD_RANK})); exec taskset -c "$first-$((first + $0 - 1))" "$@"'
	for _ in 1 2 3; do
		"${mpirun[@]}" --bind-to none -n "$1" bash -c "$pin" "$2" "$program" -n "$points" -steps "$steps" -o /dev/null 2>&1 >/dev/null || exit
	done | awk '/^the steps took / { print $4; next } { print | "cat >&2" }' | sort -n | sed -n 1p
}

one=$(seconds 1 $((ranks * cores)))
many=$(seconds "$ranks" "$cores")
[[ $one == *[1-9]* && $many == *[1-9]* ]] || { echo "heat.sh: $program gave no time, or one too short to compare" >&2; exit 1; }
echo "$steps steps of $points×$points: $one s in one process of $((ranks * cores)) cores, $many s on $ranks ranks of $cores"
awk "BEGIN { printf \"speed %.2f\n\", $one / $many }"
