package files

import (
	"errors"
	"os"

	"github.com/suri/suri/embedding/store/internal/osdir"
)

// System returns dir as a Folder.
func System(dir *osdir.Dir) Folder { return systemFolder{dir} }

type systemFolder struct{ *osdir.Dir }

func (f systemFolder) Create(name string) (File, error) {
	return f.open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

func (f systemFolder) Open(name string) (File, error) { return f.open(name, os.O_RDONLY) }

func (f systemFolder) open(name string, flags int) (File, error) {
	file, err := f.OpenFile(name, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &systemFile{File: file}, nil
}

func (f systemFolder) Link(name string, dst Folder) error {
	if dst, ok := dst.(systemFolder); ok {
		return f.LinkInto(dst.Dir, name)
	}
	return errors.ErrUnsupported
}

type systemFile struct {
	*os.File
	mapped []byte
}

func (f *systemFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *systemFile) Sync() error { return osdir.SyncData(f.File) }

func (f *systemFile) Close() error { return errors.Join(f.unmap(), f.File.Close()) }
