package rdb

// LZF data is a series of literal runs and of copies from earlier output:
//
//	000lllll                     l+1 bytes follow
//	lllddddd dddddddd            copy l+2 bytes from d+1 back
//	111ddddd llllllll dddddddd   copy l+9 bytes from d+1 back
//
// so three bytes yield at most 264.

// lzfStep decodes the instruction that src starts with, and returns what
// follows it. A distance of 0 means a literal run, which rest starts with. The
// length is 0 if src is cut short.
func lzfStep(src []byte) (length, distance int, rest []byte) {
	const (
		literal  = 0 // in the top three bits
		longCopy = 7
	)
	control, rest := int(src[0]), src[1:]
	length = control >> 5
	if length == literal {
		if control >= len(rest) {
			return 0, 0, nil
		}
		return control + 1, 0, rest
	}
	if length == longCopy && len(rest) > 0 {
		length += int(rest[0])
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return 0, 0, nil
	}
	return length + 2, (control&0x1f)<<8 + int(rest[0]) + 1, rest[1:]
}

// lzfSize validates src and returns the size it expands to. Measuring first
// means that no claimed size is ever allocated on trust.
func lzfSize(src []byte) (size uint64, ok bool) {
	for len(src) > 0 {
		length, distance, rest := lzfStep(src)
		if length == 0 || uint64(distance) > size {
			return 0, false
		}
		src = rest
		if distance == 0 {
			src = rest[length:]
		}
		size += uint64(length)
	}
	return size, true
}

// lzfExpand expands data that lzfSize has measured.
func lzfExpand(src []byte, size int) []byte {
	out := make([]byte, 0, size)
	for len(src) > 0 {
		length, distance, rest := lzfStep(src)
		if distance == 0 {
			out = append(out, rest[:length]...)
			src = rest[length:]
			continue
		}
		src = rest
		// A copy may overlap its own output; each round doubles what is there.
		from, end := len(out)-distance, len(out)+length
		for len(out) < end {
			n := min(len(out)-from, end-len(out))
			out = append(out, out[from:from+n]...)
		}
	}
	return out
}
