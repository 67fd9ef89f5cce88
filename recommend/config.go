package recommend

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/marrow/marrow/recommend/internal/nearest"
)

var (
	// ErrInvalid reports a score, id or setting that has no meaning.
	ErrInvalid = errors.New("recommend: invalid argument")
	// ErrTooLarge reports a model that would pass 2^28 users or songs.
	ErrTooLarge = errors.New("recommend: too large")
)

// A Score says how much a user likes a song.
type Score int8

// The scores, from -1 to 5.
const (
	Skipped Score = iota - 1
	Unheard
	Finished
	Searched
	Saved
	Loved
	OnRepeat
)

// String returns the score in words, such as "on repeat".
func (s Score) String() string {
	if s < Skipped || s > OnRepeat {
		return fmt.Sprintf("Score(%d)", int(s))
	}
	return [...]string{"skipped", "unheard", "finished", "searched", "saved", "loved", "on repeat"}[s-Skipped]
}

// A Metric is a way to measure distance. The package doc has the formulas.
type Metric int

const (
	// Normalized measures between vectors of length 1, users' weighted by the
	// rarity of their songs.
	Normalized Metric = iota
	// Plain measures between the scores as they are.
	Plain
)

// A Basis says whose neighbours vote on recommendations.
type Basis int

const (
	// Both blends the two kinds of vote.
	Both Basis = iota
	// Users recommends what similar users like.
	Users
	// Songs recommends what is similar to the user's songs.
	Songs
)

// Config holds a model's settings. A field left at zero takes its default.
type Config struct {
	Metric Metric
	Basis  Basis
	// UserNeighbors is how many of the nearest users vote: 50 by default.
	UserNeighbors int
	// SongNeighbors is how many of its nearest songs each song votes for: 200
	// by default.
	SongNeighbors int
}

func (c Config) metric() nearest.Metric { return nearest.Metric(c.Metric) }
func (c Config) userNeighbors() int     { return cmp.Or(c.UserNeighbors, 50) }
func (c Config) songNeighbors() int     { return cmp.Or(c.SongNeighbors, 200) }

func (c Config) check() error {
	switch {
	case c.Metric != Normalized && c.Metric != Plain:
		return fmt.Errorf("%w: metric %d", ErrInvalid, c.Metric)
	case c.Basis < Both || c.Basis > Songs:
		return fmt.Errorf("%w: basis %d", ErrInvalid, c.Basis)
	case c.UserNeighbors < 0 || c.SongNeighbors < 0:
		return fmt.Errorf("%w: a negative number of neighbours", ErrInvalid)
	}
	return nil
}
