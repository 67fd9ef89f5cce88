package hll

import "encoding/binary"

// The kernels work on dense registers. Their number is a power of two and at
// least 16, and each is below 64.

// lowRank is the highest rank that weigh accounts for.
const lowRank = 31

// maximumGo raises each register of dst to the one in src. It takes sixteen at a time
// as arrays, which need no bounds checks.
func maximumGo(dst, src []byte) {
	ne := binary.NativeEndian
	src = src[:len(dst)]
	for i := 0; i+16 <= len(dst); i += 16 {
		to, from := (*[16]byte)(dst[i:i+16]), (*[16]byte)(src[i:i+16])
		ne.PutUint64(to[:8], maximumOfBytes(ne.Uint64(to[:8]), ne.Uint64(from[:8])))
		ne.PutUint64(to[8:], maximumOfBytes(ne.Uint64(to[8:]), ne.Uint64(from[8:])))
	}
}

// maximumOfBytes returns the larger of each pair of bytes, all of which are below 128.
func maximumOfBytes(a, b uint64) uint64 {
	const tops = 0x8080808080808080
	// A byte's top bit survives the subtraction where a is at least b. There the bits
	// below it are a's lead, which is added to b.
	lead := (a | tops) - b
	ahead := lead & tops
	return b + lead&(ahead-ahead>>7)
}

// weights holds 2^(lowRank-rank) for the low ranks. Two counters share its
// words: bit 44 counts a zero and bit 54 a higher rank.
var weights = func() (w [256]uint64) {
	for rank := range w {
		w[rank] = 1 << 54
		if rank <= lowRank {
			w[rank] = 1 << (lowRank - rank)
		}
	}
	w[0] += 1 << 44
	return w
}()

// weighGo returns the sum of 2^(lowRank-rank) over the registers, and how many
// are zero. Both mean something only if low: no rank is above lowRank.
func weighGo(registers []byte) (weight, zeros uint64, low bool) {
	for len(registers) > 0 {
		run := registers[:min(len(registers), 512)] // too short to overflow a counter
		registers = registers[len(run):]
		var sum uint64
		for ; len(run) >= 4; run = run[4:] {
			sum += weights[run[0]] + weights[run[1]] + weights[run[2]] + weights[run[3]]
		}
		if sum>>54 != 0 {
			return 0, 0, false
		}
		weight += sum & (1<<44 - 1)
		zeros += sum >> 44
	}
	return weight, zeros, true
}
