package matrix

import "iter"

// Rows is a copy of one side's entries, by id, for long work that must not hold a lock.
type Rows [][]Entry

// UserRows copies the users' vectors, at about the speed of memory.
func (m *Matrix) UserRows() Rows {
	rows := make(Rows, len(m.Users.Vectors))
	entries := make([]Entry, 0, m.Ratings)
	for u, v := range m.Users.Vectors {
		start := len(entries)
		for _, block := range v.blocks {
			entries = append(entries, block...)
		}
		rows[u] = entries[start:]
	}
	return rows
}

// Transpose returns the opposite side, which has n ids.
func (rows Rows) Transpose(n int) Rows {
	lengths := make([]int, n)
	total := 0
	for _, row := range rows {
		total += len(row)
		for _, e := range row {
			lengths[e.ID()]++
		}
	}
	columns := make(Rows, n)
	free := make([]Entry, total)
	for id, length := range lengths {
		columns[id] = free[:0:length]
		free = free[length:]
	}
	for id, row := range rows {
		for _, e := range row {
			columns[e.ID()] = append(columns[e.ID()], NewEntry(uint32(id), e.Score()))
		}
	}
	return columns
}

// InOrderOfSight yields each rating as a user and that user's entry, so that both
// users and songs first appear in order of id wherever some order allows it.
//
// It grows a rectangle of the table from its corner, yielding what each step takes
// in: by a row when that user has a score inside the rectangle, else by a column
// when that song has, else by both.
func InOrderOfSight(users, songs Rows) iter.Seq2[uint32, Entry] {
	ready := func(side Rows, id, inside uint32) bool {
		return int(id) < len(side) && (len(side[id]) == 0 || side[id][0].ID() < inside)
	}
	return func(yield func(uint32, Entry) bool) {
		var u, s uint32
		for int(u) < len(users) || int(s) < len(songs) {
			rowReady, columnReady := ready(users, u, s), ready(songs, s, u)
			if (rowReady || !columnReady) && int(u) < len(users) {
				for _, e := range below(users[u], s) {
					if !yield(u, e) {
						return
					}
				}
				u++
			}
			if !rowReady && int(s) < len(songs) {
				for _, e := range below(songs[s], u) {
					if !yield(e.ID(), NewEntry(s, e.Score())) {
						return
					}
				}
				s++
			}
		}
	}
}

// below returns the entries whose ids are less than limit.
func below(entries []Entry, limit uint32) []Entry {
	for i, e := range entries {
		if e.ID() >= limit {
			return entries[:i]
		}
	}
	return entries
}
