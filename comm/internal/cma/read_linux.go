package cma

import (
	"io"

	"golang.org/x/sys/unix"
)

func read(dst []byte, pid int64, at uint64) error {
	local := unix.Iovec{Base: &dst[0]}
	local.SetLen(len(dst))
	n, err := unix.ProcessVMReadv(int(pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(at), Len: len(dst)}}, 0)
	if err == nil && n < len(dst) {
		return io.ErrUnexpectedEOF
	}
	return err
}
