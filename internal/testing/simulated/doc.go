// Package simulated runs tests on simulated GPUs that differ from the default one.
package simulated
