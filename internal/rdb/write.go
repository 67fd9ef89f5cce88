package rdb

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
)

// The first byte of a length. A string is a length and its bytes, or one of the
// forms from formInt8 on.
const (
	length14  = 0x40 // 01llllll llllllll; below this, the byte is the length
	length32  = 0x80 // then a big-endian uint32
	length64  = 0x81 // then a big-endian uint64
	formInt8  = 0xc0 // then a little-endian integer that stands for its digits
	formInt16 = 0xc1
	formInt32 = 0xc2
	formLZF   = 0xc3 // then the compressed length, the plain length and the data
)

// FooterSize is the size of the version and checksum that end a payload.
const FooterSize = 2 + 8

// Framing is the most that a payload takes besides its strings: a type, one
// length and the footer.
const Framing = 1 + 9 + FooterSize

// StringSize returns the most that [AppendString] writes for s.
func StringSize(s string) int {
	if len(s) < 1<<6 {
		return 1 + len(s)
	}
	return 9 + len(s)
}

// AppendLength appends a length, which is also how a module stores an integer.
func AppendLength(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<6:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, length32), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, length64), n)
}

// AppendString appends s as Redis does with compression off. A length followed
// by the bytes is always a valid string too.
func AppendString(dst []byte, s string) []byte {
	v, isInt := redisint.Parse(s)
	switch {
	case !isInt || v != int64(int32(v)):
		return append(AppendLength(dst, uint64(len(s))), s...)
	case v == int64(int8(v)):
		return append(dst, formInt8, byte(v))
	case v == int64(int16(v)):
		return binary.LittleEndian.AppendUint16(append(dst, formInt16), uint16(v))
	default:
		return binary.LittleEndian.AppendUint32(append(dst, formInt32), uint32(v))
	}
}

// AppendFloat64 appends f as eight little-endian bytes.
func AppendFloat64(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// AppendFooter appends the footer of a payload whose type and body have the
// [Checksum] crc.
func AppendFooter(dst []byte, crc uint64) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, writtenVersion)
	return binary.LittleEndian.AppendUint64(dst, Checksum(crc, dst[len(dst)-2:]))
}

// Seal appends the footer of the payload that starts at dst[start].
func Seal(dst []byte, start int) []byte { return AppendFooter(dst, Checksum(0, dst[start:])) }

// AppendPacked appends a whole payload that holds l. The type is
// [TypeHashZiplist], [TypeSortedSetZiplist] or [TypeListZiplists].
func AppendPacked(dst []byte, typ byte, l *rawziplist.List) []byte {
	start := len(dst)
	dst = slices.Grow(dst, l.Size()+Framing)
	dst = append(dst, typ)
	if typ == TypeListZiplists {
		dst = AppendLength(dst, 1)
	}
	dst = AppendLength(dst, uint64(l.Size()))
	dst = l.AppendZiplist(dst)
	return Seal(dst, start)
}
