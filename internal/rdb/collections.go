package rdb

import (
	"math"
	"strconv"
	"strings"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

// MaxBorrowed is the length up to which [ReadList] lends an element.
const MaxBorrowed = 1024

// tableOverhead is about the most that a string takes beyond its bytes once it is
// in a hash table or a sorted set.
const tableOverhead = 96

// ReadList calls add with each element of a list, in order. A string of up to
// [MaxBorrowed] bytes is valid only during the call. add may keep a longer one.
func ReadList(payload []byte, errs *Errors, add func(element string)) error {
	r := Open(payload, List, errs)
	var scratch [redisint.MaxDigits]byte
	r.entries(func(e rawziplist.Entry) {
		if e.TextLen() > MaxBorrowed {
			add(r.keep(e))
		} else if r.reserve(uint64(e.TextLen()) + rawziplist.MaxOverhead) { // for add's copy
			add(e.View(&scratch))
		}
	})
	return r.Close()
}

// ReadSet calls add with each member of a set. It may keep the string, and
// reports whether the member is new; a repeated one is an error.
func ReadSet(payload []byte, errs *Errors, add func(member string) bool) error {
	r := Open(payload, Set, errs)
	r.entries(func(e rawziplist.Entry) {
		member := r.keep(e)
		r.requireNew(add(member), member)
	})
	return r.Close()
}

// ReadHash is [ReadSet] for the fields of a hash and their values.
func ReadHash(payload []byte, errs *Errors, add func(field, value string) bool) error {
	r := Open(payload, Hash, errs)
	r.pairs(func(field string, value rawziplist.Entry) {
		r.requireNew(add(field, r.keep(value)), field)
	})
	return r.Close()
}

// ReadSortedSet is [ReadSet] for the members of a sorted set and their scores.
// They come in any order, and no score is NaN.
func ReadSortedSet(payload []byte, errs *Errors, add func(member string, score float64) bool) error {
	r := Open(payload, SortedSet, errs)
	visit := func(member string, score float64) {
		if math.IsNaN(score) {
			r.Fail(errs.Corrupt, "the score of %.40q is not a number", member)
		} else if r.err == nil {
			r.requireNew(add(member, score), member)
		}
	}
	switch r.typ {
	case TypeSortedSet, TypeSortedSetText:
		r.repeat(func() {
			member := r.keep(rawziplist.OfText(view.String(r.Bytes())))
			visit(member, r.score())
		})
	default:
		var scratch [redisint.MaxDigits]byte
		r.pairs(func(member string, score rawziplist.Entry) {
			visit(member, parseScore(score.View(&scratch)))
		})
	}
	return r.Close()
}

// keep returns an entry of the last string read as a string that the caller may
// keep, or "" after an error.
//
// That is a copy, unless the entry is nearly all of what was just decompressed:
// such memory is the reader's to give away, and little else stays alive with it.
func (r *Reader) keep(e rawziplist.Entry) string {
	shared := r.expanded > 0 && e.TextLen() >= r.expanded-r.expanded/8
	size := uint64(tableOverhead)
	if !shared {
		size += uint64(e.TextLen())
	}
	switch {
	case !r.reserve(size):
		return ""
	case shared:
		return e.Shared()
	}
	return e.String()
}

func (r *Reader) requireNew(added bool, name string) {
	if !added {
		r.Fail(r.errs.Corrupt, "duplicate entry %.40q", name)
	}
}

// pairs visits the body's entries two by two.
func (r *Reader) pairs(visit func(first string, second rawziplist.Entry)) {
	var first string
	haveFirst := false
	r.entries(func(e rawziplist.Entry) {
		if haveFirst {
			visit(first, e)
		} else {
			first = r.keep(e)
		}
		haveFirst = !haveFirst
	})
	if haveFirst {
		r.Fail(r.errs.Corrupt, "%.40q lacks the second half of its pair", first)
	}
}

// score reads the score that follows a member in a sorted set that is not packed.
func (r *Reader) score() float64 {
	if r.typ == TypeSortedSet {
		return r.Float64()
	}
	// A size byte and that much text. Three sizes stand for values.
	size := r.bigEndian(1)
	switch size {
	case 253:
		return math.NaN()
	case 254:
		return math.Inf(1)
	case 255:
		return math.Inf(-1)
	}
	return parseScore(view.String(r.take(size)))
}

// parseScore gives NaN for text that is no score.
func parseScore(text string) float64 {
	score, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Contains(text, "_") { // only Go allows those
		return math.NaN()
	}
	return score
}
