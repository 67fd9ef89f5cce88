package intset

// below is 1 if a < b, else 0. It compiles to no branch: the outcome of a
// binary search's comparisons cannot be predicted.
func below[T member](a T, b int64) int {
	if int64(a) < b {
		return 1
	}
	return 0
}

// search returns the number of values below v, and whether v is among them.
func search[T member](values []T, v int64) (int, bool) {
	if len(values) == 0 {
		return 0, false
	}
	// The answer stays within [i, i+n]. Three probes that do not wait for each other
	// take about as long as one, so the first steps cut the range in four.
	i, n := 0, len(values)
	for n >= 4 {
		quarter := n >> 2
		i += quarter * (below(values[i+quarter], v) + below(values[i+2*quarter], v) + below(values[i+3*quarter], v))
		n -= 3 * quarter
	}
	for n > 1 {
		half := n >> 1
		i += half & -below(values[i+half], v) // half if below, else 0
		n -= half
	}
	i += below(values[i], v)
	return i, i < len(values) && int64(values[i]) == v
}
