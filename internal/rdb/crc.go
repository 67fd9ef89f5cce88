package rdb

import (
	"encoding/binary"
	"hash/crc64"
	"sync"
)

// jones is the polynomial of Redis's CRC-64, reflected.
const jones = 0x95ac9329ac4bc9b5

// crcTables()[k][b] is the CRC of the byte b followed by k zero bytes. Package
// crc64 keeps such tables only for its own two polynomials.
var crcTables = sync.OnceValue(func() *[8]crc64.Table {
	t := &[8]crc64.Table{*crc64.MakeTable(jones)}
	for k := 1; k < len(t); k++ {
		for b, crc := range &t[k-1] {
			t[k][b] = t[0][byte(crc)] ^ crc>>8
		}
	}
	return t
})

// Checksum extends crc, which starts at 0, over data. It takes eight bytes a step,
// with a lookup for each that waits for none of the others ("slicing by 8").
func Checksum(crc uint64, data []byte) uint64 {
	t := crcTables()
	for ; len(data) >= 8; data = data[8:] {
		x := crc ^ binary.LittleEndian.Uint64(data)
		crc = (t[7][byte(x)] ^ t[6][byte(x>>8)]) ^ (t[5][byte(x>>16)] ^ t[4][byte(x>>24)]) ^
			((t[3][byte(x>>32)] ^ t[2][byte(x>>40)]) ^ (t[1][byte(x>>48)] ^ t[0][x>>56]))
	}
	for _, b := range data {
		crc = t[0][byte(crc)^b] ^ crc>>8
	}
	return crc
}
