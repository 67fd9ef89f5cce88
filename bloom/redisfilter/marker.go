package redisfilter

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
)

// A shard starts with a marker, which is big-endian:
//
//	offset   bytes
//	0        4       magic, "MRBF"
//	4        2       version, 1
//	6        2       hashes
//	8        4       bits in each shard
//	12       2       shards
//	14       2       this shard's number
//	16       8       generation
//	24       4       status: 0 being built, 1 whole, 2 rolled back
//	28       4       CRC-32 (IEEE) of all that comes before
//
// The bits follow, in SETBIT's order, and then the trailer (trailer.go). The
// version also fixes which bits a key sets (shardOf, appendOffsets) and the shape
// that a Config comes to.
const (
	magic      = "MRBF"
	version    = 1
	prefixSize = 16 // the part that a rebuild in the same shape leaves alone
	markerSize = 32
)

var be = binary.BigEndian

// A generation names one creation or rebuild. Its high half counts the rebuilds,
// and its random low half orders calls that race. It is never 0.
type generation uint64

func newGeneration(rebuilds uint32) generation {
	return generation(rebuilds)<<32 | generation(max(1, rand.Uint32()))
}

func (g generation) rebuilds() uint32 { return uint32(g >> 32) }

type status uint32

const (
	building   status = iota // it takes keys, but may lack some
	whole                    // it answers
	rolledBack               // a handle found that it had lost keys
)

type marker struct {
	shape
	shard      int
	generation generation
	status     status
}

// with returns m in another status.
func (m marker) with(s status) marker {
	m.status = s
	return m
}

// creating reports whether m belongs to a Create that has not finished with it.
func (m marker) creating() bool {
	return m.generation != 0 && m.generation.rebuilds() == 0 && m.status == building
}

func (m marker) encode() string {
	b := make([]byte, 0, markerSize)
	b = append(b, magic...)
	b = be.AppendUint16(b, version)
	b = be.AppendUint16(b, uint16(m.hashes))
	b = be.AppendUint32(b, uint32(m.shardBits))
	b = be.AppendUint16(b, uint16(m.shards))
	b = be.AppendUint16(b, uint16(m.shard))
	b = be.AppendUint64(b, uint64(m.generation))
	b = be.AppendUint32(b, uint32(m.status))
	b = be.AppendUint32(b, crc32.ChecksumIEEE(b))
	return string(b)
}

// parseMarker decodes the first bytes of a shard. Anything but a marker gives
// the zero marker and errMissing.
func parseMarker(head string) (marker, error) {
	if len(head) != markerSize || !strings.HasPrefix(head, magic) {
		return marker{}, errMissing
	}
	b := []byte(head)
	if v := be.Uint16(b[4:]); v != version {
		return marker{}, fmt.Errorf("%w: version %d", ErrUnsupported, v)
	}
	m := marker{
		shape:      shape{hashes: int(be.Uint16(b[6:])), shardBits: uint64(be.Uint32(b[8:])), shards: int(be.Uint16(b[12:]))},
		shard:      int(be.Uint16(b[14:])),
		generation: generation(be.Uint64(b[16:])),
		status:     status(be.Uint32(b[24:])),
	}
	intact := be.Uint32(b[28:]) == crc32.ChecksumIEEE(b[:28])
	if !intact || m.shard >= m.shards || m.shards > maxShards || m.generation == 0 || m.status > rolledBack {
		return marker{}, fmt.Errorf("%w, or its marker is damaged", errMissing)
	}
	return m, nil
}
