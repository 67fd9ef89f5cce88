package matrix

import (
	"iter"
	"slices"
	"sort"
)

// An Entry is a score, from -1 to 5, in its low 3 bits and, above them, the id of
// the song or user that it concerns. Entries therefore sort by id.
type Entry uint32

// NewEntry packs an id below [MaxIDs] and a score.
func NewEntry(id uint32, score int8) Entry { return Entry(id<<3) | Entry(score+1) }

// ID returns the song or user that the score concerns.
func (e Entry) ID() uint32 { return uint32(e >> 3) }

// Score returns the score.
func (e Entry) Score() int8 { return int8(e&7) - 1 }

// Value returns the score as a float64.
func (e Entry) Value() float64 { return entryValues[e&7] }

// A load from this table is cheaper than a conversion to floating point.
var entryValues = [8]float64{-1, 0, 1, 2, 3, 4, 5}

// A Vector is the non-zero scores of one user or song. It is cut into blocks so
// that an insert moves few entries, even for a song with millions of listeners.
//
// Invariants:
//   - Ids ascend within each block, and from one block to the next.
//   - A block has from 1 to maxBlockLen entries, and len is their total.
type Vector struct {
	blocks [][]Entry
	len    int
}

const maxBlockLen = 511

// Len returns the number of scores.
func (v *Vector) Len() int { return v.len }

// Blocks returns the entries in pieces, which the caller must not change.
func (v *Vector) Blocks() [][]Entry { return v.blocks }

// All yields the entries in order of id.
func (v *Vector) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, block := range v.blocks {
			for _, e := range block {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Get returns the score for id, or 0.
func (v *Vector) Get(id uint32) int8 {
	if v.len == 0 {
		return 0
	}
	block, i, present := v.find(id)
	if !present {
		return 0
	}
	return v.blocks[block][i].Score()
}

// find returns where id is, or belongs. The vector must not be empty.
func (v *Vector) find(id uint32) (block, i int, present bool) {
	block = len(v.blocks) - 1
	if v.blocks[block][0].ID() > id { // ids mostly arrive in ascending order
		next := sort.Search(block, func(b int) bool { return v.blocks[b][0].ID() > id })
		block = max(0, next-1)
	}
	entries := v.blocks[block]
	if entries[len(entries)-1].ID() < id {
		return block, len(entries), false
	}
	i, _ = slices.BinarySearch(entries, NewEntry(id, -1))
	return block, i, entries[i].ID() == id
}

// set stores a score, which must differ from the present one. 0 removes.
func (v *Vector) set(id uint32, score int8) {
	if v.len == 0 {
		*v = Vector{blocks: [][]Entry{{NewEntry(id, score)}}, len: 1}
		return
	}
	block, i, present := v.find(id)
	entries := v.blocks[block]
	switch {
	case score == 0 && v.len == 1:
		*v = Vector{}
	case score == 0:
		v.len--
		v.blocks[block] = slices.Delete(entries, i, i+1)
		if len(entries) == 1 {
			v.blocks = slices.Delete(v.blocks, block, block+1)
		}
	case present:
		entries[i] = NewEntry(id, score)
	default:
		v.len++
		entries = slices.Insert(entries, i, NewEntry(id, score))
		v.blocks[block] = entries
		if len(entries) > maxBlockLen {
			half := len(entries) / 2
			v.blocks = slices.Replace(v.blocks, block, block+1, slices.Clone(entries[:half]), slices.Clone(entries[half:]))
		}
	}
}

func (v *Vector) clone() Vector {
	blocks := slices.Clone(v.blocks)
	for i, block := range blocks {
		blocks[i] = slices.Clone(block)
	}
	return Vector{blocks, v.len}
}
