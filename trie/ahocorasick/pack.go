package ahocorasick

import "math/bits"

// lookBack is how far from the end of a double array a state with several children
// looks for places. Limiting that keeps the time linear. The gaps that it leaves behind
// are filled by the states with one child, which are most of them.
const lookBack = 1024

// A packer chooses the bases of a double array, by first fit.
type packer struct {
	used      []uint64 // a bit for each place
	end       int      // no place from here on is used
	firstFree int      // no place before it is free, but for the first 256
}

// place returns a base at which base+label is free for each of labels, which rise, and
// marks those places as used.
func (p *packer) place(labels []uint8) (base int) {
	lowest := int(labels[0])
	base = max(p.firstFree-lowest, 0)
	if len(labels) > 1 {
		base = max(base, p.end-lookBack)
	}
	for {
		var taken uint64 // bit i rules out base+i
		for _, label := range labels {
			taken |= p.usedFrom(base + int(label))
		}
		base += bits.TrailingZeros64(^taken)
		if ^taken != 0 {
			break
		}
	}
	for _, label := range labels {
		at := base + int(label)
		for len(p.used) <= at/64+1 {
			p.used = append(p.used, 0)
		}
		p.used[at/64] |= 1 << (at % 64)
		p.end = max(p.end, at+1)
	}
	if len(labels) == 1 {
		p.firstFree = base + lowest + 1
	}
	return base
}

// usedFrom returns the bits of the 64 places from at on.
func (p *packer) usedFrom(at int) uint64 {
	if at >= p.end {
		return 0
	}
	return p.used[at/64]>>(at%64) | p.used[at/64+1]<<(64-at%64)
}
