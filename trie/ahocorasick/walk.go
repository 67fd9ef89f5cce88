package ahocorasick

import "github.com/marrow/marrow/internal/isa"

// Each step of the automaton waits for a load that depends on the step before. So a text
// is cut into lanes, which are walked side by side and whose loads overlap.
const (
	lanes = 8
	lane  = 256          // bytes, in a table; the kernels need a constant
	tile  = lanes * lane // as many bytes as are walked at once in a table

	minLane = 12 // bytes, in a double array; with fewer, one lane is quicker
)

// walk sets states[i] to the state after reading text from its end down to i.
func (a *automaton) walk(states []state, text []byte) {
	if a.table == nil {
		a.walkNodes(states, text)
		return
	}
	end, s := len(text), state(0)
	for len(text) >= tile && end > tile/4 {
		if end < tile { // cheaper to do some bytes again than the rest in one lane
			end, s = tile, states[tile]
		}
		start := end - tile
		walkLanes(isa.Best, (*[tile]state)(states[start:]), (*[tile]byte)(text[start:]), a.table, &a.class)
		a.joinLanes(states[start:end], text[start:end], s)
		end, s = start, states[start]
	}
	for i := end - 1; i >= 0; i-- {
		s = a.table[s+uint32(a.class[text[i]])]
		states[i] = s
	}
}

// joinLanes corrects the states of lanes of equal length, given the state s in which
// the last is entered from the right.
//
// Each lane was walked from state 0, as if the text ended there, and so may be wrong
// at first. The true state is carried in from the lane to its right until the two
// agree, after which they always will. That mostly takes a few bytes, and at worst the
// whole lane.
func (a *automaton) joinLanes(states []state, text []byte, s state) {
	length := len(text) / lanes
	for end := len(text); end > 0; end -= length {
		for i := end - 1; i >= end-length; i-- {
			s = a.step(s, a.class[text[i]])
			if s == states[i] {
				break
			}
			states[i] = s
		}
		s = states[end-length]
	}
}

// walkNodes is walk in a double array.
func (a *automaton) walkNodes(states []state, text []byte) {
	length := len(text) / lanes
	if length < minLane {
		length = 0
	}
	s := a.finishLane(states, text, lanes*length, len(text), 0)
	if length == 0 {
		return
	}
	// A round that follows a failure link reads no byte, so the lanes drift apart. They
	// go on together until the first is done.
	var cursors [lanes]cursor
	for i := range cursors {
		cursors[i].end = uint32((i + 1) * length)
	}
	for rounds := length; rounds > 0; {
		advanceLanes(&cursors, rounds, states, text, a.nodes, &a.class)
		rounds = length
		for i, c := range cursors {
			rounds = min(rounds, int(c.end)-i*length)
		}
	}
	for i, c := range cursors {
		a.finishLane(states, text, i*length, int(c.end), c.state)
	}
	a.joinLanes(states[:lanes*length], text[:lanes*length], s)
}

// finishLane walks text[start:end] in a double array from state s, and returns the last state.
func (a *automaton) finishLane(states []state, text []byte, start, end int, s state) state {
	for i := end - 1; i >= start; i-- {
		s = stepNodes(a.nodes, s, a.class[text[i]])
		states[i] = s
	}
	return s
}

// A cursor is how far a lane has come in a double array.
type cursor struct {
	end   uint32 // the next byte to read is the one before
	state state
}

// advanceLanes gives each lane rounds of the loop in stepNodes. Whether a child exists is
// a toss-up, and a mispredicted branch would discard the loads of all the lanes, so masks
// choose between the child and the failure link.
func advanceLanes(cursors *[lanes]cursor, rounds int, states []state, text []byte, nodes []node, class *[256]uint8) {
	states = states[:len(text)]
	for n := range uint(rounds * lanes) {
		c := &cursors[n%lanes]
		i, s := c.end-1, c.state
		from := &nodes[s/2]
		at := from.base + uint32(class[text[i]])
		child := &nodes[at]
		found := zeroMask(child.parent ^ s)
		next := from.fail ^ (from.fail^(2*at+1+zeroMask(child.output)))&found
		states[i] = next // until the byte is read, a later round overwrites it
		c.state = next
		c.end += found | zeroMask(s) // less one, if the byte was read; the root reads any
	}
}

// zeroMask returns all ones, which is -1, if x is zero, and otherwise zero.
func zeroMask(x uint32) uint32 { return uint32((uint64(x) - 1) >> 32) }

// walkLanesGo walks each lane of a tile from state 0. The eight loads of a round
// do not wait for each other.
func walkLanesGo(states *[tile]state, text *[tile]byte, table []state, class *[256]uint8) {
	var s0, s1, s2, s3, s4, s5, s6, s7 state
	for i := lane - 1; i >= 0; i-- {
		s0 = table[s0+uint32(class[text[i]])]
		states[i] = s0
		s1 = table[s1+uint32(class[text[i+lane]])]
		states[i+lane] = s1
		s2 = table[s2+uint32(class[text[i+2*lane]])]
		states[i+2*lane] = s2
		s3 = table[s3+uint32(class[text[i+3*lane]])]
		states[i+3*lane] = s3
		s4 = table[s4+uint32(class[text[i+4*lane]])]
		states[i+4*lane] = s4
		s5 = table[s5+uint32(class[text[i+5*lane]])]
		states[i+5*lane] = s5
		s6 = table[s6+uint32(class[text[i+6*lane]])]
		states[i+6*lane] = s6
		s7 = table[s7+uint32(class[text[i+7*lane]])]
		states[i+7*lane] = s7
	}
}

// markOddGo sets bit i of marks exactly when states[i] is odd.
func markOddGo(marks []uint64, states []state) {
	for i := range marks {
		var set uint64
		for j := 56; j >= 0; j -= 8 {
			s := (*[8]state)(states[64*i+j:])
			low := s[0]&1 + s[1]&1*2 + s[2]&1*4 + s[3]&1*8
			high := s[4]&1 + s[5]&1*2 + s[6]&1*4 + s[7]&1*8
			set = set<<8 | uint64(high<<4|low)
		}
		marks[i] = set
	}
}
