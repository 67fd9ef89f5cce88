package factors

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/store"
)

// WriteTo saves the trained vectors for [Load], but not the model's ratings. In place of
// each id it saves a hash of its value, so an id may be any number, string, array, struct
// or interface of those. One that holds a pointer or a channel gives [ErrUnsupported].
func (r *Recommender[U, S]) WriteTo(w io.Writer) (int64, error) {
	return r.trained.Write(w, r.editsSinceTraining(), &sentinels)
}

// Load reads what [Recommender.WriteTo] saved, and not a byte more, for use with m. Fill m
// first. Its ratings may come in any order, and may have changed: a vector goes only to the
// id that it was trained for, and other users and songs count as new. Of the changes
// since saving, [Recommender.Changed] sees only the difference in the number of ratings.
//
// It returns [ErrCorrupt], [ErrUnsupported], [ErrTooLarge] or an error of from.
func Load[U, S comparable](m *recommend.Model[U, S], from io.Reader) (*Recommender[U, S], error) {
	trained, savedEdits, err := als.Read[U, S](from, &sentinels)
	if err != nil {
		return nil, err
	}
	st := store.Of[U, S](m)
	st.RLock()
	edits, ratings := st.Edits, uint64(st.Ratings)
	st.RUnlock()
	difference := max(ratings, trained.Ratings) - min(ratings, trained.Ratings)
	return newRecommender(st, trained, edits-max(savedEdits, difference)), nil
}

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
