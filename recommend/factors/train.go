package factors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

var (
	// ErrInvalid reports a setting that has no meaning.
	ErrInvalid = errors.New("factors: invalid argument")
	// ErrTooLarge reports vectors that would pass the limit that GOMEMLIMIT sets.
	ErrTooLarge = errors.New("factors: too large")
	// ErrCorrupt reports saved vectors that are damaged.
	ErrCorrupt = errors.New("factors: corrupt data")
	// ErrUnsupported reports a later version's format, or ids that cannot be saved.
	ErrUnsupported = errors.New("factors: unsupported")
)

var sentinels = als.Errors{Corrupt: ErrCorrupt, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// Config holds the settings of a training. A field left at zero takes its default.
type Config struct {
	Factors int // the length of a vector: 128 by default, and at most 1,024
	Rounds  int // 15 by default
}

// Train learns vectors from the ratings that m has when it is called, on all cores. It
// holds up the model's writers only while it copies those ratings. On one kind of
// processor, the same model gives the same vectors whatever the number of cores.
// It returns [ErrInvalid], [ErrTooLarge] or, if ctx ends first, that error.
func Train[U, S comparable](ctx context.Context, m *recommend.Model[U, S], c Config) (*Recommender[U, S], error) {
	return TrainWith(ctx, m, c, nil)
}

// TrainWith is [Train], and calls progress after each round, unless that is nil.
func TrainWith[U, S comparable](ctx context.Context, m *recommend.Model[U, S], c Config, progress func(done, rounds int)) (*Recommender[U, S], error) {
	if c.Factors < 0 || c.Factors > als.MaxFactors || c.Rounds < 0 {
		return nil, fmt.Errorf("%w: %d factors and %d rounds", ErrInvalid, c.Factors, c.Rounds)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	training := als.Training{Factors: cmp.Or(c.Factors, 128), Rounds: cmp.Or(c.Rounds, 15), Progress: progress}
	st := store.Of[U, S](m)
	st.RLock()
	training.Rows = st.UserRows()
	training.SongIDs = len(st.Songs.Vectors)
	training.OutlierLen = st.OutlierLen()
	userKeys, userCounts := slices.Clone(st.UserKeys.ByID), slices.Clone(st.Users.Counts)
	songKeys, songCounts := slices.Clone(st.SongKeys.ByID), slices.Clone(st.Songs.Counts)
	edits := st.Edits
	st.RUnlock()

	trained, userIDs, songIDs, err := training.Run(ctx, &sentinels)
	if err != nil {
		return nil, err
	}
	label(trained.Users, userIDs, userKeys, userCounts)
	label(trained.Songs, songIDs, songKeys, songCounts)
	r := newRecommender(st, trained, edits)
	r.catchUp()
	return r, nil
}

// label says whose each record is, and how many edits it has seen.
func label[T comparable](records []als.Record, ids []uint32, keys []T, counts []matrix.Counts) {
	for i, id := range ids {
		records[i].Print, _ = fingerprint.Of(keys[id])
		records[i].Edits = counts[id].Edits
	}
}

func newRecommender[U, S comparable](st *store.Store[U, S], trained *als.Model, editsAtTraining uint64) *Recommender[U, S] {
	return &Recommender[U, S]{
		summary: summary{len(trained.Users), len(trained.Songs)},
		model:   st, trained: trained, editsAtTraining: editsAtTraining,
		users: newSide(trained.Users), songs: newSide(trained.Songs),
	}
}
