package recommend

import (
	"math"
	"slices"
	"sync"

	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/nearest"
	"github.com/marrow/marrow/recommend/internal/rank"
	"github.com/marrow/marrow/recommend/internal/store"
)

// An election counts the votes on what to recommend to one user. Users and songs are
// the matrix's ids here.
type election struct {
	config  Config
	index   *nearest.Index
	user    uint32
	watched uint32 // the song that is to be explained, or noSong

	fromUsers, fromSongs tally

	// Working memory, which later elections use again.
	links []nearest.Neighbor
	top   rank.Top
}

const noSong = math.MaxUint32

// A tally is the votes of one kind.
type tally struct {
	totals  matrix.Accumulator // by song
	watched []vote             // each vote on the watched song
	scale   float64            // what the totals are divided by
}

type vote struct {
	voter           uint32
	score           Score
	distance, value float64
}

var elections = sync.Pool{New: func() any { return new(election) }}

// elect counts all votes for the user and calls use, with the read lock held. It does
// neither for a user without ratings. watched may be nil.
func (m *Model[U, S]) elect(user U, watched *S, use func(*election)) {
	e := elections.Get().(*election)
	st := m.store()
	st.Read(func(lease *store.Lease) (done bool) {
		u, present := st.UserKeys.IDs[user]
		if !present {
			return true
		}
		e.config = m.config
		e.index = &st.Index
		e.user = u
		e.watched = noSong
		if watched != nil {
			s, known := st.SongKeys.IDs[*watched]
			if !known {
				return true
			}
			e.watched = s
		}
		done = e.count(lease)
		if done {
			use(e)
		}
		return done
	})
	e.index = nil // or the pool would keep the model alive
	elections.Put(e)
}

// count fills both tallies. It returns false if writers changed so much
// meanwhile that it must start again.
func (e *election) count(lease *store.Lease) bool {
	e.fromUsers.reset()
	e.fromSongs.reset()
	if e.config.Basis != Users {
		for _, own := range votingSongs(&e.index.Users.Vectors[e.user]) {
			e.pollSong(own)
			lease.Yield() // each song may have cost a search
			if lease.Void() || e.index.Users.Vectors[e.user].Len() == 0 {
				return false
			}
		}
	}
	songs := e.index.Songs.Vectors
	e.fromSongs.totals.Grow(len(songs))
	e.fromUsers.totals.Grow(len(songs))
	// A song that was forgotten during a yield has no key to be named by.
	e.fromSongs.watched = slices.DeleteFunc(e.fromSongs.watched, func(v vote) bool { return songs[v.voter].Len() == 0 })
	if e.config.Basis != Songs {
		e.pollUsers()
	}

	// The user's own songs take no part.
	for own := range e.index.Users.Vectors[e.user].All() {
		e.fromUsers.totals.Zero(own.ID())
		e.fromSongs.totals.Zero(own.ID())
	}
	if e.config.Basis == Both {
		e.fromUsers.scale = e.largestTotal(&e.fromUsers)
		e.fromSongs.scale = e.largestTotal(&e.fromSongs)
	}
	return true
}

func (t *tally) reset() {
	t.totals.Clear()
	t.watched = t.watched[:0]
	t.scale = 1
}

// pollUsers has the nearest users vote for the songs that they scored.
func (e *election) pollUsers() {
	for _, voter := range e.index.Voters(e.config.metric(), e.user, e.config.userNeighbors()) {
		weight := 1 / (1 + voter.Distance)
		if e.config.Metric == Normalized {
			weight = nearest.Agreement(voter.Distance)
		}
		if weight <= noise {
			continue
		}
		scores := &e.index.Users.Vectors[voter.ID]
		for song := range scores.All() {
			value := weight * song.Value()
			e.fromUsers.totals.Add(song.ID(), value)
			if song.ID() == e.watched {
				e.fromUsers.watched = append(e.fromUsers.watched, vote{voter.ID, Score(song.Score()), voter.Distance, value})
			}
		}
	}
}

// pollSong has one of the user's songs vote for its nearest songs.
func (e *election) pollSong(own matrix.Entry) {
	e.fromSongs.totals.Grow(len(e.index.Songs.Vectors))
	e.links = e.index.Links(e.links[:0], e.config.metric(), own.ID(), e.config.songNeighbors())
	for _, link := range e.links {
		value := own.Value() / (1 + link.Distance)
		e.fromSongs.totals.Add(link.ID, value)
		if link.ID == e.watched {
			e.fromSongs.watched = append(e.fromSongs.watched, vote{own.ID(), Score(own.Score()), link.Distance, value})
		}
	}
}

// maxVotingSongs bounds how many liked songs, and how many skipped ones, vote for one
// user. Each may cost a search.
const maxVotingSongs = 2000

// votingSongs returns the user's highest scored songs, and the first skipped ones.
func votingSongs(user *matrix.Vector) []matrix.Entry {
	if user.Len() <= maxVotingSongs {
		return slices.AppendSeq(make([]matrix.Entry, 0, user.Len()), user.All())
	}
	byScore := map[Score][]matrix.Entry{}
	for own := range user.All() {
		if score := Score(own.Score()); len(byScore[score]) < maxVotingSongs {
			byScore[score] = append(byScore[score], own)
		}
	}
	liked := slices.Concat(byScore[OnRepeat], byScore[Loved], byScore[Saved], byScore[Searched], byScore[Finished])
	return append(liked[:min(len(liked), maxVotingSongs)], byScore[Skipped]...)
}

// noise is above what rounding leaves of votes that cancel.
const noise = 1e-13

// largestTotal returns the highest total of a song that somebody liked. If none is
// positive it returns the size of the lowest, so that skips alone still count against.
func (e *election) largestTotal(t *tally) float64 {
	var highest, lowest float64
	for _, song := range t.totals.IDs() {
		if total := t.totals.Sum(song); total > highest && e.liked(song) {
			highest = total
		} else if total < lowest && e.liked(song) {
			lowest = total
		}
	}
	switch {
	case highest > noise:
		return highest
	case lowest < -noise:
		return -lowest
	}
	return 1
}

func (e *election) liked(song uint32) bool { return e.index.Songs.Counts[song].Likes > 0 }

func (e *election) eligible(song uint32) bool {
	return e.liked(song) && e.index.Users.Vectors[e.user].Get(song) == 0
}

// winners returns up to k songs whose value is above 0, best first.
func (e *election) winners(k int) []rank.Candidate {
	users, songs := &e.fromUsers.totals, &e.fromSongs.totals
	e.top.Reset(k)
	offer := func(song uint32) {
		value := users.Sum(song)/e.fromUsers.scale + songs.Sum(song)/e.fromSongs.scale
		if value >= e.top.Floor && value > noise && e.liked(song) {
			e.top.Offer(value, song)
		}
	}
	for _, song := range users.IDs() {
		offer(song)
	}
	for _, song := range songs.IDs() {
		if !users.Has(song) {
			offer(song)
		}
	}
	best := e.top.Best()
	rank.Sort(best)
	return best
}
