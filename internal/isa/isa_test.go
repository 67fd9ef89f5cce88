package isa

import "testing"

func TestVariantsRiseFromPortableToBest(t *testing.T) {
	variants := Variants()
	if variants[0] != Portable || variants[len(variants)-1] != Best {
		t.Fatalf("got %v, and the best is %v", variants, Best)
	}
	for i, set := range variants[1:] {
		previous := variants[i]
		if set&previous != previous || set.String() == previous.String() {
			t.Errorf("%v does not add to %v", set, previous)
		}
	}
}
