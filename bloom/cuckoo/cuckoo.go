package cuckoo

import (
	"errors"
	"fmt"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/murmur"
)

var (
	// ErrInvalid reports parameters that no filter can have, or an attempt to add to
	// or store a zero value.
	ErrInvalid = errors.New("cuckoo: invalid argument")
	// ErrFull reports a key for which the filter has no free slot.
	ErrFull = errors.New("cuckoo: filter is full")
	// ErrTooLarge reports a filter past the limits in the package's documentation, or
	// one that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("cuckoo: too large")
	// ErrCorrupt reports bytes or chunks that are not a whole stored filter.
	ErrCorrupt = errors.New("cuckoo: corrupt data")
	// ErrWrongType reports the DUMP payload of another kind of value.
	ErrWrongType = errors.New("cuckoo: wrong type")
	// ErrUnsupported reports a filter stored in another version of its format.
	ErrUnsupported = errors.New("cuckoo: unsupported format")
)

var (
	errZero         = fmt.Errorf("%w: the filter is a zero value, which has no size", ErrInvalid)
	errOverMaxBytes = fmt.Errorf("%w: the filter needs over %d GiB", ErrTooLarge, table.MaxBytes>>30)
)

func errNoMemory(size uint64) error {
	return fmt.Errorf("%w: %d bytes would pass the memory limit", ErrTooLarge, size)
}

// Both filters hash a key as Redis's does.
const hashSeed = 0

func hash(key []byte) uint64 { return murmur.Sum64(key, hashSeed) }
