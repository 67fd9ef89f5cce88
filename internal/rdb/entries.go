package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/marrow/marrow/internal/listpack"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/internal/view"
)

// The kinds of node in [TypeListListpacks].
const (
	nodeBare     = 1
	nodeListpack = 2
)

// A visitor takes one string of a body. The entry is a view: see [Reader.keep].
type visitor func(rawziplist.Entry)

// entries visits every string of a collection in order, up to the first error.
func (r *Reader) entries(visit visitor) {
	// The walks of packed values do not know of errors that visit records.
	emit := func(e rawziplist.Entry) {
		if r.err == nil {
			visit(e)
		}
	}
	switch r.typ {
	case TypeList, TypeSet:
		r.repeat(func() { r.bare(emit) })
	case TypeHash:
		r.repeat(func() {
			r.bare(emit)
			r.bare(emit)
		})
	case TypeListZiplist, TypeHashZiplist, TypeSortedSetZiplist:
		r.packed(walkZiplist, emit)
	case TypeSetListpack, TypeHashListpack, TypeSortedSetListpack:
		r.packed(listpack.Walk, emit)
	case TypeSetIntset:
		r.packed(walkIntset, emit)
	case TypeListZiplists:
		r.repeat(func() { r.packed(walkZiplist, emit) })
	case TypeListListpacks:
		r.repeat(func() { r.listNode(emit) })
	case typeValkeyHashExpiry, typeHashExpiry, typeHashListpackExpiry:
		r.lastingFields(emit)
	}
}

// repeat reads a count and calls item that often, up to the first error.
func (r *Reader) repeat(item func()) {
	for n := r.Count(); n > 0 && r.err == nil; n-- {
		item()
	}
}

// bare reads a string that is one entry.
func (r *Reader) bare(visit visitor) { visit(rawziplist.Of(view.String(r.Bytes()))) }

// packed reads a string that holds entries in the format that walk knows.
func (r *Reader) packed(walk func(data []byte, visit func(rawziplist.Entry)) error, visit visitor) {
	err := walk(r.Bytes(), visit)
	if errors.Is(err, rawziplist.ErrTooLarge) {
		r.Fail(r.errs.TooLarge, "%v", err)
	} else if err != nil {
		r.Fail(r.errs.Corrupt, "%v", err)
	}
}

func (r *Reader) listNode(visit visitor) {
	switch kind := r.Length(); kind {
	case nodeBare:
		r.bare(visit)
	case nodeListpack:
		r.packed(listpack.Walk, visit)
	default:
		r.Fail(r.errs.Corrupt, "a list node of kind %d", kind)
	}
}

// lastingFields visits the fields and values of a hash that stores an expiry with
// each, and fails if any is set: loading that field would make it last for ever.
func (r *Reader) lastingFields(visit visitor) {
	refuseIf := func(expires bool) {
		if expires {
			r.Fail(r.errs.Unsupported, "a hash with field expiry")
		}
	}
	switch r.typ {
	case typeValkeyHashExpiry:
		r.repeat(func() {
			r.bare(visit)
			r.bare(visit)
			refuseIf(int64(r.uint64()) != -1)
		})
	case typeHashExpiry:
		r.uint64() // the earliest expiry
		r.repeat(func() {
			refuseIf(r.Length() != 0)
			r.bare(visit)
			r.bare(visit)
		})
	case typeHashListpackExpiry:
		r.uint64() // the earliest expiry
		seen := 0
		r.packed(listpack.Walk, func(e rawziplist.Entry) {
			seen++
			if seen%3 != 0 {
				visit(e)
				return
			}
			expiry, isInt := e.Int()
			if !isInt {
				r.Fail(r.errs.Corrupt, "a field's expiry is not a number")
			}
			refuseIf(expiry != 0)
		})
		if seen%3 != 0 {
			r.Fail(r.errs.Corrupt, "the last field lacks its expiry")
		}
	}
}

// walkZiplist validates a ziplist and calls visit with each entry.
func walkZiplist(data []byte, visit func(rawziplist.Entry)) error {
	l, err := rawziplist.View(data)
	if err != nil {
		return err
	}
	for at := 0; at < l.End(); {
		e, next := l.Read(at)
		visit(e)
		at = next
	}
	return nil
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
