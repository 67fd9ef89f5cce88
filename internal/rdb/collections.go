package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/marrow/marrow/internal/listpack"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

// ReadList calls add with each element of a list, in order. The string is a
// view, valid only during the call.
func ReadList(payload []byte, errs *Errors, add func(element string)) error {
	r := Open(payload, List, errs)
	var scratch [redisint.MaxDigits]byte
	r.entries(func(e rawziplist.Entry) { add(e.View(&scratch)) })
	return r.Close()
}

// ReadSet calls add with each member of a set. It may keep the string, and
// reports whether the member is new; a repeated one is an error.
func ReadSet(payload []byte, errs *Errors, add func(member string) bool) error {
	r := Open(payload, Set, errs)
	r.entries(func(e rawziplist.Entry) {
		member := e.String()
		r.unique(add(member), member)
	})
	return r.Close()
}

// ReadHash is [ReadSet] for the fields of a hash and their values.
func ReadHash(payload []byte, errs *Errors, add func(field, value string) bool) error {
	r := Open(payload, Hash, errs)
	r.pairs(func(field string, value rawziplist.Entry) { r.unique(add(field, value.String()), field) })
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
			r.unique(add(member, score), member)
		}
	}
	switch r.typ {
	case TypeSortedSet:
		r.repeat(func() { visit(string(r.Bytes()), r.Float64()) })
	case TypeSortedSetText:
		r.repeat(func() { visit(string(r.Bytes()), r.textScore()) })
	default:
		var scratch [redisint.MaxDigits]byte
		r.pairs(func(member string, score rawziplist.Entry) { visit(member, parseScore(score.View(&scratch))) })
	}
	return r.Close()
}

func (r *Reader) unique(added bool, name string) {
	if !added {
		r.Fail(r.errs.Corrupt, "duplicate entry %.40q", name)
	}
}

// textScore reads a size byte and that much text. Three sizes stand for values.
func (r *Reader) textScore() float64 {
	switch size := r.bigEndian(1); size {
	case 253:
		return math.NaN()
	case 254:
		return math.Inf(1)
	case 255:
		return math.Inf(-1)
	default:
		return parseScore(view.String(r.take(size)))
	}
}

// parseScore gives NaN for text that is no score.
func parseScore(text string) float64 {
	score, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Contains(text, "_") { // only Go allows those
		return math.NaN()
	}
	return score
}

// repeat reads a count and calls item that often, up to the first error.
func (r *Reader) repeat(item func()) {
	for n := r.Count(); n > 0 && r.err == nil; n-- {
		item()
	}
}

// pairs visits the body's entries two by two.
func (r *Reader) pairs(visit func(first string, second rawziplist.Entry)) {
	var first string
	odd := false
	r.entries(func(e rawziplist.Entry) {
		if odd = !odd; odd {
			first = e.String()
		} else {
			visit(first, e)
		}
	})
	if odd {
		r.Fail(r.errs.Corrupt, "%.40q lacks the second half of its pair", first)
	}
}

// The kinds of node in [TypeListListpacks].
const (
	nodeBare     = 1
	nodeListpack = 2
)

// entries visits every string of the body in order, up to the first error.
func (r *Reader) entries(visit func(rawziplist.Entry)) {
	emit := func(e rawziplist.Entry) {
		if r.err == nil {
			visit(e)
		}
	}
	bare := func() { emit(rawziplist.Of(view.String(r.Bytes()))) }
	ziplist := func() { r.check(walkZiplist(r.Bytes(), emit)) }
	walkListpack := func() { r.check(listpack.Walk(r.Bytes(), emit)) }

	switch r.typ {
	case TypeList, TypeSet:
		r.repeat(bare)
	case TypeHash:
		r.repeat(func() { bare(); bare() })
	case TypeListZiplist, TypeHashZiplist, TypeSortedSetZiplist:
		ziplist()
	case TypeSetListpack, TypeHashListpack, TypeSortedSetListpack:
		walkListpack()
	case TypeSetIntset:
		r.check(walkIntset(r.Bytes(), emit))
	case TypeListZiplists:
		r.repeat(ziplist)
	case TypeListListpacks:
		r.repeat(func() {
			switch node := r.Length(); node {
			case nodeBare:
				bare()
			case nodeListpack:
				walkListpack()
			default:
				r.Fail(r.errs.Corrupt, "a list node of kind %d", node)
			}
		})
	}
}

// check records the fault of a packed value under the caller's sentinel.
func (r *Reader) check(err error) {
	if errors.Is(err, rawziplist.ErrTooLarge) {
		r.Fail(r.errs.TooLarge, "%v", err)
	} else if err != nil {
		r.Fail(r.errs.Corrupt, "%v", err)
	}
}

func walkZiplist(data []byte, visit func(rawziplist.Entry)) error {
	l, err := rawziplist.View(data)
	for at := 0; err == nil && at < l.End(); {
		var e rawziplist.Entry
		e, at = l.Read(at)
		visit(e)
	}
	return err
}

// walkIntset validates an intset and calls visit with each member, up to the first
// fault. All of it is little-endian:
//
//	| width: uint32, 2, 4 or 8 | count: uint32 | members, strictly ascending |
func walkIntset(data []byte, visit func(rawziplist.Entry)) error {
	const headerSize = 8
	if len(data) < headerSize {
		return fmt.Errorf("%d bytes are too few for an intset", len(data))
	}
	width := binary.LittleEndian.Uint32(data)
	count := binary.LittleEndian.Uint32(data[4:])
	members := data[headerSize:]
	if width != 2 && width != 4 && width != 8 {
		return fmt.Errorf("an intset has the width %d, not 2, 4 or 8", width)
	}
	if uint64(width)*uint64(count) != uint64(len(members)) {
		return fmt.Errorf("an intset of %d bytes claims %d members of %d", len(data), count, width)
	}
	var previous int64
	for i := range count {
		v := redisint.Decode(members[:width])
		if i > 0 && v <= previous {
			return fmt.Errorf("intset member %d follows %d", v, previous)
		}
		visit(rawziplist.OfInt(v))
		previous = v
		members = members[width:]
	}
	return nil
}
