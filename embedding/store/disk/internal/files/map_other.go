//go:build !linux && !darwin

package files

func (*systemFile) Map(int64) []byte { return nil }

func (*systemFile) unmap() error { return nil }

func (*systemFile) Prefetch(int64, int64) {}
