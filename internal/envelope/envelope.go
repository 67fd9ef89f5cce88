// Package envelope frames the stored formats that are marrow's own:
//
//	| magic: 4 bytes | version: 1 byte | body | CRC-32C of all before it: 4 bytes |
//
// The checksum is little-endian. A later version of a format keeps the magic and
// the place of the version. Readers check the magic, then the version, and the
// checksum last, since that is the only order that a stream allows.
//
// [Format.Begin], [Seal] and [Format.Open] serve values that are held whole, and
// a [Writer] and a [Reader] those that stream.
package envelope

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

const (
	magicSize  = 4
	headerSize = magicSize + 1

	// Overhead is how many bytes the envelope adds to a body.
	Overhead = headerSize + crc32.Size
)

// A Format is one version of one stored format.
type Format struct {
	Magic   string // four bytes
	Version byte

	// The sentinels of the public package, which the errors of a read wrap.
	Corrupt, Unsupported error
}

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data) // the table is cached
}

// Begin appends the magic and the version.
func (f *Format) Begin(dst []byte) []byte {
	dst = append(dst, f.Magic...)
	return append(dst, f.Version)
}

// Seal appends the checksum of the value that was begun at dst[start].
func Seal(dst []byte, start int) []byte {
	return binary.LittleEndian.AppendUint32(dst, checksum(0, dst[start:]))
}

// Open checks a whole value and returns its body, which points into data.
//
// An unknown version with a wrong checksum matches both sentinels: the version
// may be the damaged byte, or a later format may be summed in another way.
func (f *Format) Open(data []byte) ([]byte, error) {
	if len(data) < Overhead {
		return nil, fmt.Errorf("%w: only %d bytes", f.Corrupt, len(data))
	}
	end := len(data) - crc32.Size
	headerErr := f.checkHeader(data)
	sumErr := f.checkSum(data[end:], checksum(0, data[:end]))
	switch {
	case headerErr != nil && sumErr != nil:
		return nil, fmt.Errorf("%w; %w", headerErr, sumErr)
	case headerErr != nil:
		return nil, headerErr
	case sumErr != nil:
		return nil, sumErr
	}
	return data[headerSize:end], nil
}

func (f *Format) checkHeader(header []byte) error {
	if magic := header[:magicSize]; string(magic) != f.Magic {
		return fmt.Errorf("%w: starts with %q, not %q", f.Corrupt, magic, f.Magic)
	}
	if version := header[magicSize]; version != f.Version {
		return fmt.Errorf("%w: version %d", f.Unsupported, version)
	}
	return nil
}

func (f *Format) checkSum(stored []byte, want uint32) error {
	if got := binary.LittleEndian.Uint32(stored); got != want {
		return fmt.Errorf("%w: checksum %08x, want %08x", f.Corrupt, got, want)
	}
	return nil
}
