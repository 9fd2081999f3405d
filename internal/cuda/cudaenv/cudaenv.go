package cudaenv

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/suri/suri/internal/cuda/diskcache"
)

//go:embed include/cuda.h
var compatHeader []byte

// Exports returns shell lines that add the toolkit to the CGO_* variables.
// Evaluating them a second time changes nothing.
func Exports() (string, error) {
	t, err := find()
	if err != nil {
		return "", err
	}
	compat, err := installHeader()
	if err != nil {
		return "", err
	}
	link := []string{"-L" + t.lib, "-Wl,-rpath," + t.lib}
	if t.stubs != "" { // last, since it has a stub of NVRTC too
		link = append(link, "-L"+t.stubs)
	}
	// CGO_CFLAGS is left alone: setting it would drop Go's default of -O2.
	return export("CGO_CPPFLAGS", "-I"+compat, "-I"+t.include) + export("CGO_LDFLAGS", link...), nil
}

// export returns the line that puts flags in front of a variable's value.
func export(name string, flags ...string) string {
	for i, flag := range flags {
		if strings.ContainsAny(flag, " \t") {
			flags[i] = `"` + flag + `"` // for the go command
		}
	}
	value := strings.Join(flags, " ")
	rest := strings.TrimSpace(strings.Replace(os.Getenv(name), value, "", 1))
	value = strings.TrimSpace(value + " " + rest)
	return fmt.Sprintf("export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
}

// installHeader returns a folder that holds the compatibility header. Its name
// follows the header's text, which Go's build cache does not look at.
func installHeader() (string, error) {
	name := fmt.Sprintf("include-%.6x", sha256.Sum256(compatHeader))
	var failure error
	if cache := diskcache.Dir(); cache != "" {
		dir := filepath.Join(cache, name)
		if failure = writeHeader(dir); failure == nil {
			return dir, nil
		}
	}
	dir, err := os.MkdirTemp("", "suri-"+name+"-")
	if err == nil {
		err = writeHeader(dir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the CUDA compatibility header; set SURI_CACHE to a writable folder: %w", errors.Join(failure, err))
	}
	return dir, nil
}

func writeHeader(dir string) error {
	if have, _ := os.ReadFile(filepath.Join(dir, "cuda.h")); bytes.Equal(have, compatHeader) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return diskcache.WriteFile(root, "cuda.h", compatHeader)
}
