package intset

// Union returns a new set of the members of either set.
func (s *Set) Union(other *Set) *Set {
	result, _ := s.apply(opUnion, other)
	return result
}

// Intersection returns a new set of the members of both sets.
func (s *Set) Intersection(other *Set) *Set {
	result, _ := s.apply(opIntersection, other)
	return result
}

// Difference returns a new set of the members of s that other lacks.
func (s *Set) Difference(other *Set) *Set {
	result, _ := s.apply(opDifference, other)
	return result
}

// IntersectionLen counts the members of both sets, without allocating.
func (s *Set) IntersectionLen(other *Set) int {
	_, n := s.apply(opCount, other)
	return n
}

type op uint8

const (
	opUnion op = iota
	opIntersection
	opDifference
	opCount
)

// empty stands in for a nil argument. It is only ever read.
var empty Set

func (s *Set) orEmpty() *Set {
	if s == nil {
		return &empty
	}
	return s
}

// apply and applyTo pick the instance of run for the two widths, so that
// neither set has to be converted.
func (s *Set) apply(o op, other *Set) (result *Set, count int) {
	other = other.orEmpty()
	switch s.width {
	case width16:
		return applyTo(o, s.v16, other)
	case width32:
		return applyTo(o, s.v32, other)
	}
	return applyTo(o, s.v64, other)
}

func applyTo[A member](o op, a []A, other *Set) (result *Set, count int) {
	switch other.width {
	case width16:
		return run(o, a, other.v16)
	case width32:
		return run(o, a, other.v32)
	}
	return run(o, a, other.v64)
}

func run[A, B member](o op, a []A, b []B) (result *Set, count int) {
	switch o {
	case opUnion:
		return fromSorted(merge(a, b)), 0
	case opIntersection:
		kept := make([]A, 0, 32) // on the stack, and enough for most
		common(a, b, func(i int) { kept = append(kept, a[i]) })
		return fromSorted(kept), 0
	case opDifference:
		kept := make([]A, 0, len(a))
		next := 0 // the first member of a that is neither kept nor dropped yet
		common(a, b, func(i int) {
			kept = append(kept, a[next:i]...)
			next = i + 1
		})
		return fromSorted(append(kept, a[next:]...)), 0
	}
	common(a, b, func(int) { count++ })
	return nil, count
}

// merge returns the members of either. Each step advances the side that is not
// greater, or both, with no branch.
func merge[A, B member](a []A, b []B) []int64 {
	out := make([]int64, 0, len(a)+len(b))
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		x, y := int64(a[i]), int64(b[j])
		out = append(out, min(x, y))
		i += 1 - below(y, x)
		j += 1 - below(x, y)
	}
	for _, v := range a[i:] {
		out = append(out, int64(v))
	}
	for _, v := range b[j:] {
		out = append(out, int64(v))
	}
	return out
}
