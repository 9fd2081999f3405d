package cpu

import "syscall"

const canMap = true

// mapPages returns zeroed memory outside the Go heap, in huge pages if the
// system has them.
func mapPages(size int) ([]byte, error) {
	pages, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil {
		_ = syscall.Madvise(pages, syscall.MADV_HUGEPAGE) // only advice
	}
	return pages, err
}

func unmapPages(pages []byte) { _ = syscall.Munmap(pages) } // fails only for a bad argument
