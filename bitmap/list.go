package bitmap

import (
	"encoding/binary"
	"unsafe"
)

// All lists the on bits of one stride at a time, and then yields from the list. A
// loop over the bits of each word would mispredict its exit once a word. Listing
// takes no branch that depends on the bits, so this way it is once a stride.
const stride = 256

// offsets holds the distance of each on bit from the start of its stride. Every
// kernel stores more entries than it keeps, and the last 64 make room for those.
type offsets [8*stride + 64]uint16

// A byteTable says, for each value of a byte, which of its bits are on.
type byteTable struct {
	offsets [256][2]uint64 // in memory, eight uint16 of which the first count are meant
	count   [256]uint8
}

var onBits = newByteTable()

func newByteTable() *byteTable {
	table := new(byteTable)
	for value := range 256 {
		list := make([]byte, 0, 16)
		for offset := range uint16(8) {
			if value&(0x80>>offset) != 0 {
				list = binary.NativeEndian.AppendUint16(list, offset)
			}
		}
		table.count[value] = uint8(len(list) / 2)
		list = list[:16]
		table.offsets[value] = [2]uint64{binary.NativeEndian.Uint64(list), binary.NativeEndian.Uint64(list[8:])}
	}
	return table
}

// listGo lists the on bits of data, which is a stride at most, and returns how many
// there are. For each byte it stores all eight entries of the table, as two words,
// and the next byte overwrites those that were not meant.
func listGo(found *offsets, data []byte) int {
	const nextByte = 0x0008_0008_0008_0008 // moves four offsets on by eight bits

	// Seen as bytes, the list takes a word at any entry, whatever its alignment.
	memory := (*[unsafe.Sizeof(*found)]byte)(unsafe.Pointer(found))
	table := onBits
	var base uint64
	var n uint
	for _, value := range data {
		// n never needs the mask, but with it the compiler needs no bounds check.
		at := n % (8 * stride) * 2
		out := memory[at : at+16]
		binary.NativeEndian.PutUint64(out, table.offsets[value][0]+base)
		binary.NativeEndian.PutUint64(out[8:], table.offsets[value][1]+base)
		n += uint(table.count[value])
		base += nextByte
	}
	return int(n)
}
