package factors

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

// WriteTo saves the vectors for [Load], but not the model's ratings. It leaves out the users
// and songs that the model no longer has. In place of each id it saves a hash of its value,
// so an id may be any number, string, array, struct or interface of those. One that holds a
// pointer or a channel gives [ErrUnsupported].
func (r *Recommender[U, S]) WriteTo(w io.Writer) (int64, error) {
	m := r.model
	r.readLock()
	saved, edits := *r.trained, m.Edits-r.editsAtTraining
	users, userKeys := toSave(r.users.byID, &m.Users, m.UserKeys.ByID)
	songs, songKeys := toSave(r.songs.byID, &m.Songs, m.SongKeys.ByID)
	r.readUnlock()

	if err := cmp.Or(setPrints(users, userKeys), setPrints(songs, songKeys)); err != nil {
		return 0, err
	}
	saved.Users, saved.Songs = users, songs
	return saved.Write(w, edits, &sentinels)
}

// toSave copies the records that are worth saving, and returns their keys too.
func toSave[T comparable](byID []*als.Record, now *matrix.Side, keys []T) (records []als.Record, owners []T) {
	records, owners = make([]als.Record, 0, now.Live), make([]T, 0, now.Live)
	for id, record := range byID {
		if record.Vector != nil && now.Vectors[id].Len() > 0 && !obsolete(record, now, uint32(id)) {
			records = append(records, *record)
			owners = append(owners, keys[id])
		}
	}
	return records, owners
}

func setPrints[T comparable](records []als.Record, keys []T) error {
	for i, key := range keys {
		p, portable := fingerprint.Of(key)
		if !portable {
			return fmt.Errorf("%w: an id holds a pointer or a channel, which means nothing to another process", ErrUnsupported)
		}
		records[i].Print = p
	}
	return nil
}

// Load reads what [Recommender.WriteTo] saved, and not a byte more, for use with m. Fill m
// first. Its ratings may come in any order, and may have changed: a vector goes only to the
// id that it was trained for, and other users and songs count as new. Of the changes since
// saving it sees only differences in number: of all ratings for [Recommender.Changed], and
// of a song's listeners for whether to solve for its vector again.
//
// It returns [ErrCorrupt], [ErrUnsupported], [ErrTooLarge] or an error of from.
func Load[U, S comparable](m *recommend.Model[U, S], from io.Reader) (*Recommender[U, S], error) {
	trained, savedEdits, err := als.Read(from, &sentinels)
	if err != nil {
		return nil, err
	}
	r := newRecommender(store.Of[U, S](m), trained, 0)
	r.model.Read(func(lease *store.Lease) bool { return r.guessEdits(lease, savedEdits) })
	r.catchUp()
	return r, nil
}

// guessEdits dates loaded vectors by the counts of edits, which mean nothing from one process
// to the next. It takes the fewest edits that could have led to the model as it is now.
// It returns false if the lease became void.
func (r *Recommender[U, S]) guessEdits(lease *store.Lease, savedEdits uint64) bool {
	m := r.model
	r.editsAtTraining = m.Edits - max(savedEdits, difference(uint64(m.Ratings), r.trained.Ratings))
	if !r.findNewIDs(lease) {
		return false
	}
	for u, user := range r.users.byID {
		user.Edits = m.Users.Counts[u].Edits
	}
	for s, song := range r.songs.byID {
		song.Edits = m.Songs.Counts[s].Edits - difference(uint32(len(r.listeners(uint32(s)))), song.Scores)
		lease.Yield()
		if lease.Void() {
			return false
		}
	}
	return true
}

func difference[T uint32 | uint64](a, b T) T { return max(a, b) - min(a, b) }

// A summary is how a Recommender, or a pointer to one, is printed and meets encoding/json.
type summary struct{ trainedUsers, trainedSongs int }

// String returns a short summary, with no ids in it.
func (s summary) String() string {
	return fmt.Sprintf("factors.Recommender{%d users, %d songs}", s.trainedUsers, s.trainedSongs)
}

// LogValue is String for log/slog.
func (s summary) LogValue() slog.Value { return slog.StringValue(s.String()) }

var errNoTextForm = textform.Refuse("factors", "Recommender", "save its vectors with WriteTo, and Load them for a model")

// MarshalText returns an error, as the vectors are of no use without their model.
func (summary) MarshalText() ([]byte, error) { return nil, errNoTextForm }

// UnmarshalText returns the error of MarshalText.
func (summary) UnmarshalText([]byte) error { return errNoTextForm }
