// Package matrix is a sparse table of scores, kept both by row (a user) and by
// column (a song). Users and songs are small integers here, called ids, which
// are given out in order of first sight. Nothing in it locks.
package matrix

import (
	"math"
	"math/bits"
	"slices"
)

// MaxIDs is how many ids an [Entry] can tell apart.
const MaxIDs = 1 << 29

// A Matrix holds every score twice. The zero Matrix is empty.
//
// Invariants:
//   - User u's vector has a score for song s exactly when song s's has it for u.
//   - Ratings is the total length of the vectors on either side.
type Matrix struct {
	Users, Songs Side
	Ratings      int
	Edits        uint64 // ever made: the clock by which cached results age

	recent [256]uint32 // the songs of the latest edits, in a ring
}

// A Side is all users, or all songs. Its slices are indexed by id. An id whose
// vector has become empty lies unused until [Side.Renumber].
type Side struct {
	Vectors []Vector
	Squares []float64 // the sum of each vector's squared scores
	Counts  []Counts
	Live    int // how many vectors are not empty

	lengthBits int // the sum of bits.Len of the vectors' lengths
}

// Counts describes one vector. Edits and Setbacks may wrap, so only the
// difference between two readings means anything.
type Counts struct {
	Likes    int32  // scores above 0
	Edits    uint32 // writes
	Setbacks uint32 // writes other than a first, positive score
}

// Set changes user u's score for song s from prev to another. 0 is no score.
func (m *Matrix) Set(u, s uint32, prev, score int8) {
	m.Users.set(u, s, prev, score)
	m.Songs.set(s, u, prev, score)
	m.Ratings += oneIf(score != 0) - oneIf(prev != 0)
	m.recent[m.Edits%uint64(len(m.recent))] = s
	m.Edits++
}

// EditedSince returns the song of each edit since Edits had that value, or false if
// there were too many to remember. Ids must not have changed meanwhile.
func (m *Matrix) EditedSince(edits uint64) (songs []uint32, known bool) {
	if m.Edits-edits > uint64(len(m.recent)) {
		return nil, false
	}
	for ; edits < m.Edits; edits++ {
		songs = append(songs, m.recent[edits%uint64(len(m.recent))])
	}
	return songs, true
}

// OutlierLen returns the most scores that a user can have without being an outlier:
// 3,000, or about 20 times what is typical if that is more. Typical is the geometric
// mean, which a few huge accounts hardly move.
func (m *Matrix) OutlierLen() int {
	meanBits := float64(m.Users.lengthBits) / float64(max(1, m.Users.Live))
	return int(min(max(3000, 16*math.Exp2(meanBits)), MaxIDs))
}

// Clone returns a deep copy.
func (m *Matrix) Clone() Matrix {
	return Matrix{m.Users.clone(), m.Songs.clone(), m.Ratings, m.Edits, m.recent}
}

// Add returns a new id, whose vector is empty. Its count of edits starts at the matrix's,
// which no vector's has passed. So when a user or song is forgotten and comes back under
// a new id, its count still shows that every score has changed.
func (s *Side) Add(matrixEdits uint64) uint32 {
	s.Vectors = append(s.Vectors, Vector{})
	s.Squares = append(s.Squares, 0)
	s.Counts = append(s.Counts, Counts{Edits: uint32(matrixEdits)})
	return uint32(len(s.Vectors) - 1)
}

// set changes the score that id has for other, on the opposite side.
func (s *Side) set(id, other uint32, prev, score int8) {
	v := &s.Vectors[id]
	before := v.len
	v.set(other, score)
	s.Live += oneIf(v.len > 0) - oneIf(before > 0)
	s.lengthBits += bits.Len(uint(v.len)) - bits.Len(uint(before))
	s.Squares[id] += float64(score*score - prev*prev)

	counts := &s.Counts[id]
	counts.Likes += int32(oneIf(score > 0) - oneIf(prev > 0))
	counts.Edits++
	counts.Setbacks += uint32(oneIf(prev != 0 || score < 0))
}

// Renumber closes the gaps between ids, keeping their order, and rewrites the
// opposite side's entries to match. It returns the old id of each new one.
func (s *Side) Renumber(opposite *Side) (oldIDs []uint32) {
	old := *s
	*s = Side{Live: old.Live, lengthBits: old.lengthBits}
	newIDs := make([]uint32, len(old.Vectors))
	for oldID, v := range old.Vectors {
		if v.len == 0 {
			continue
		}
		id := s.Add(0)
		s.Vectors[id] = v
		s.Squares[id] = old.Squares[oldID]
		s.Counts[id] = old.Counts[oldID]
		newIDs[oldID] = id
		oldIDs = append(oldIDs, uint32(oldID))
	}
	for _, v := range opposite.Vectors {
		for _, block := range v.blocks {
			for i, e := range block {
				block[i] = NewEntry(newIDs[e.ID()], e.Score())
			}
		}
	}
	return oldIDs
}

func (s *Side) clone() Side {
	vectors := make([]Vector, len(s.Vectors))
	for id := range vectors {
		vectors[id] = s.Vectors[id].clone()
	}
	return Side{vectors, slices.Clone(s.Squares), slices.Clone(s.Counts), s.Live, s.lengthBits}
}

// oneIf compiles to an instruction that sets a register, with no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
