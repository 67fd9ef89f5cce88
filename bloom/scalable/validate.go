package scalable

import (
	"fmt"
	"math"

	"github.com/marrow/marrow/bloom/internal/table"
)

// validate checks what a payload or a header claims: the total of items, and
// everything in f but the layers' data, which need not have arrived.
func (f *Filter) validate(items uint64) error {
	switch {
	case f.options&^(unrounded|wideHashes|neverGrows) != 0:
		return fmt.Errorf("%w: options %#x", ErrUnsupported, f.options)
	case f.expansion > math.MaxUint32 || f.options&neverGrows == 0 && f.expansion == 0:
		return fmt.Errorf("%w: expansion %d", ErrCorrupt, f.expansion)
	case f.expansion > maxExpansion:
		return fmt.Errorf("%w: expansion %d", ErrUnsupported, f.expansion)
	}
	var size uint64
	for i := range f.layers {
		l := &f.layers[i]
		fixed := f.options&neverGrows != 0 && l.isFixed()
		fault := l.fault()
		if fault == "" && !fixed {
			fault = l.sizingFault()
		}
		if fault != "" {
			return fmt.Errorf("%w: layer %d has %s", ErrCorrupt, i, fault)
		}
		size += l.bits / 8
		if size > table.MaxBytes {
			return errOverMaxBytes
		}
	}
	if f.items() != items {
		return fmt.Errorf("%w: %d items in all, but %d in the layers", ErrCorrupt, items, f.items())
	}
	return nil
}

// fault describes what no sound layer has, or returns "".
func (l *layer) fault() string {
	switch {
	case l.bits == 0 || l.bits%8 != 0:
		return fmt.Sprintf("%d bits", l.bits)
	case l.log2 > 63 || l.bits>>l.log2 == 0:
		return fmt.Sprintf("%d bits, of which it uses 2^%d", l.bits, l.log2)
	case !(l.errorRate > 0 && l.errorRate < 1):
		return fmt.Sprintf("error rate %v", l.errorRate)
	case l.hashes < 1 || l.hashes > maxHashes || float64(l.hashes) != hashesFor(l.bitsPerKey):
		return fmt.Sprintf("%d hashes for %v bits a key", l.hashes, l.bitsPerKey)
	case l.capacity < 1 || l.capacity > 1<<53 || l.items > min(l.capacity, l.bits):
		return fmt.Sprintf("%d items in %d bits, at capacity %d", l.items, l.bits, l.capacity)
	}
	return ""
}

// sizingFault describes how the layer's error rate, capacity and bits disagree, or
// returns "". The next layer is sized from the first two, so without this check a
// payload of a kilobyte could make one Add ask for gigabytes. Every release of
// RedisBloom has at least the bits that they call for.
func (l *layer) sizingFault() string {
	const tolerance = 1e-6 // C libraries differ in a logarithm's last bits
	needed := bitsPerKeyFor(l.errorRate)
	switch {
	case math.Abs(l.bitsPerKey-needed) > tolerance*needed:
		return fmt.Sprintf("%v bits a key for error rate %v", l.bitsPerKey, l.errorRate)
	case math.Floor(float64(l.capacity)*needed*(1-tolerance)) > float64(l.bits):
		return fmt.Sprintf("%d bits for %d keys at error rate %v", l.bits, l.capacity, l.errorRate)
	}
	return ""
}

// isFixed reports whether [NewFixed] made the layer, which is not sized by a rate.
func (l *layer) isFixed() bool {
	fixed := planFixed(l.bits, int(l.hashes))
	return l.capacity == fixed.capacity && l.errorRate == fixed.errorRate && l.bitsPerKey == fixed.bitsPerKey
}

func checkLayerCount(n uint64) error {
	switch {
	case n == 0:
		return fmt.Errorf("%w: no layers", ErrCorrupt)
	case n > maxLayers:
		return fmt.Errorf("%w: %d layers, where %d is the limit", ErrTooLarge, n, maxLayers)
	}
	return nil
}
