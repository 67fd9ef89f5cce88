package redisfilter

import (
	"fmt"
	"math"
	"time"
)

// The byte after a shard's last bit starts its trailer, which is big-endian:
//
//	offset   bytes
//	0        1       version, 1
//	1        3       acceptances: how often Create has accepted a possible loss
//	4        4       the offset of a bit that the latest write changed, or 0
//	8        8       count: a whole number, in a float64 since Lua has no other
//	16       8       the start of the stamping server's run_id, or zero bytes
//	24       8       the start of its master_replid2
//
// The count starts at the time of the build, in microseconds, and rises by one
// with each write that changes a bit. A write takes longer than a microsecond,
// so a later build has a higher count even if a flush left no trace of the last.
//
// The trailer is optional. The first release writes none and ignores it, so its
// processes can share a filter with ours. A shard without one reads as a trailer
// of zeros, and gets one from the first handle that meets it.
const (
	trailerVersion = 1
	trailerSize    = 32
	headerSize     = 4 // the version and the acceptances
	stampOffset    = 16
)

type trailer struct {
	acceptances uint32
	lastBit     uint32
	count       uint64 // 0 if the shard has no trailer
	stamp       identity
}

// trailerStart returns the trailer's offset in a shard, in bytes.
func (s shape) trailerStart() uint64 { return markerSize + (s.shardBits+7)/8 }

// hasTrailer is false for shards so near Redis's longest string that none fits.
func (s shape) hasTrailer() bool { return s.trailerStart()+trailerSize <= longestString }

// firstCount returns the count for a new trailer, which is above seen.
func firstCount(seen uint64) uint64 {
	return max(seen+1, uint64(max(0, time.Now().UnixMicro())))
}

func (t trailer) encode() string {
	b := make([]byte, 0, trailerSize)
	b = be.AppendUint32(b, trailerVersion<<24|t.acceptances%(1<<24))
	b = be.AppendUint32(b, t.lastBit)
	b = be.AppendUint64(b, math.Float64bits(float64(t.count)))
	b = append(b, t.stamp.run[:]...)
	b = append(b, t.stamp.promotion[:]...)
	return string(b)
}

// parseTrailer decodes trailerSize bytes.
func parseTrailer(tail string) (trailer, error) {
	b := []byte(tail)
	count := math.Float64frombits(be.Uint64(b[8:]))
	switch {
	case b[0] == 0 && count == 0:
		return trailer{}, nil
	case b[0] > trailerVersion:
		return trailer{}, fmt.Errorf("%w: trailer version %d", ErrUnsupported, b[0])
	case b[0] == 0 || !(count >= 1 && count < 1<<53):
		return trailer{}, fmt.Errorf("%w: its trailer is damaged", ErrLost)
	}
	return trailer{
		acceptances: be.Uint32(b) % (1 << 24),
		lastBit:     be.Uint32(b[4:]),
		count:       uint64(count),
		stamp:       parseIdentity(tail[stampOffset:]),
	}, nil
}

// An identity names a stretch of time in which one server held its data without
// a break. A restart or a failover gives another run. A server that became a
// replica and then a primary again keeps its run, but has another promotion.
// The zero identity is that of a server that does not tell.
type identity struct{ run, promotion [8]byte }

const identitySize = 16

func parseIdentity(text string) (id identity) {
	if len(text) >= identitySize {
		copy(id.run[:], text)
		copy(id.promotion[:], text[len(id.run):])
	}
	return id
}

func (id identity) known() bool { return id != identity{} }

// breaksWith reports whether the server id is known not to be the one that left
// stamp. A server forgets its promotion when its replicas come and go, which
// loses nothing.
func (id identity) breaksWith(stamp identity) bool {
	if !id.known() || !stamp.known() {
		return false
	}
	promoted := string(id.promotion[:]) != "00000000"
	return id.run != stamp.run || promoted && id.promotion != stamp.promotion
}
