package cpu

import (
	"bufio"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
)

var processorName = sync.OnceValue(func() string { return field("/proc/cpuinfo", "model name") })

// hostMemory returns the memory that the process may use. Go's runtime cannot
// recover from running out, so allocations are checked against this first.
var hostMemory = sync.OnceValue(func() int64 {
	limit := min(int64(1<<40), math.MaxInt) // where the system does not say
	if kB, err := strconv.ParseInt(strings.TrimSuffix(field("/proc/meminfo", "MemTotal"), " kB"), 10, 64); err == nil {
		limit = kB << 10
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, bytes)
		}
	}
	return limit
})

// field returns the value in the first "name: value" line of a file, if any.
func field(path, name string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		if key, value, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
