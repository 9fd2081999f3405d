package store

import "fmt"

// CheckSet returns the row width of a batch given to Set, or an [ErrArgument]
// if its lengths disagree. It is for implementations of [Store].
func CheckSet(keys []int64, rows []byte) (width int, err error) {
	return widthOf(len(keys), len(rows), len(keys))
}

// CheckGet is [CheckSet] for a batch given to Get.
func CheckGet(keys []int64, rows []byte, found []bool) (width int, err error) {
	return widthOf(len(keys), len(rows), len(found))
}

// CheckSetRows is [CheckSet] for a batch given to SetRows.
func CheckSetRows(keys []Key, rows []byte) (width int, err error) {
	return widthOf(len(keys), len(rows), len(keys))
}

// CheckGetRows is [CheckSet] for a batch given to GetRows.
func CheckGetRows(keys []Key, rows []byte, found []bool) (width int, err error) {
	return widthOf(len(keys), len(rows), len(found))
}

func widthOf(keys, bytes, found int) (int, error) {
	switch {
	case found != keys:
		return 0, fmt.Errorf("%w: found has length %d, but there are %d keys", ErrArgument, found, keys)
	case keys == 0 && bytes == 0:
		return 0, nil
	case keys == 0 || bytes == 0 || bytes%keys != 0:
		return 0, fmt.Errorf("%w: %d bytes do not divide into a row for each of %d keys", ErrArgument, bytes, keys)
	}
	return bytes / keys, nil
}

// CopyRow copies the stored row of key to dst, or returns an [ErrMismatch] if
// their widths differ. It is for implementations of [Store].
func CopyRow[Row ~[]byte | ~string](dst []byte, key int64, stored Row) error {
	if len(stored) != len(dst) {
		return fmt.Errorf("%w: row %d has %d bytes, but %d were asked for", ErrMismatch, key, len(stored), len(dst))
	}
	copy(dst, stored)
	return nil
}
