// Package peers lets the hosts of several ranks talk: its calls take Go values, and wait.
package peers
