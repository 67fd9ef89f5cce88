package index

import "math/bits"

// A Posting says how often a page holds a word or a phrase.
type Posting struct {
	Page    uint32
	Count   uint32
	InTitle uint32 // part of Count
}

// AppendPostings appends a posting for each page that holds word in just that
// form, in order of id.
func (x *Index) AppendPostings(dst []Posting, word string) ([]Posting, error) {
	c, err := x.openCursor(word, false)
	if err != nil {
		return dst, err
	}
	for c.next() {
		dst = append(dst, c.Posting)
	}
	if c.isBad() {
		return dst, x.damaged("the postings of %q are malformed", word)
	}
	return dst, nil
}

// openCursor returns an empty cursor for a word that no page has.
func (x *Index) openCursor(word string, withPositions bool) (c cursor, err error) {
	row, _ := x.find(word)
	c.pages = uint64(x.Len())
	c.postings.data, err = x.read(row.postings)
	if err == nil && withPositions {
		c.positions.data, err = x.read(row.positions)
	}
	return c, err
}

// A cursor walks the postings of one word. It catches up on positions only
// when they are asked for.
type cursor struct {
	Posting
	postings, positions varints
	pages               uint64 // in the index
	unread              uint64 // positions up to the end of this posting's
}

func (c cursor) isBad() bool { return c.postings.bad || c.positions.bad }

func (c *cursor) next() bool {
	if len(c.postings.data) == 0 {
		return false
	}
	head := c.postings.next()
	page, count, inTitle := uint64(c.Page)+head>>2, uint32(head&3+1), uint32(0)
	if head&3 == longCode {
		count, inTitle = uint32(c.postings.next()), uint32(c.postings.next())
	}
	if page >= c.pages || count == 0 {
		c.postings = varints{bad: true}
		return false
	}
	c.Posting = Posting{uint32(page), count, inTitle}
	c.unread += uint64(count)
	return true
}

// skipToPositions passes the positions of earlier postings. A varint ends at a
// byte whose top bit is clear, so eight bytes can be counted at once.
func (c *cursor) skipToPositions() {
	in, skip := &c.positions, c.unread-uint64(c.Count)
	for skip >= 8 && len(in.data) >= 8 {
		skip -= uint64(bits.OnesCount64(^le.Uint64(in.data) & 0x8080808080808080))
		in.data = in.data[8:]
	}
	for ; skip > 0 && len(in.data) > 0; in.data = in.data[1:] {
		skip -= uint64(^in.data[0] >> 7)
	}
	c.unread = uint64(c.Count)
}

func (c *cursor) appendPositions(dst []uint32) []uint32 {
	c.skipToPositions()
	for position := uint32(0); c.unread > 0 && !c.positions.bad; c.unread-- {
		position += uint32(c.positions.next())
		dst = append(dst, position)
	}
	return dst
}
