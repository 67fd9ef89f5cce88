package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/marrow/marrow/examples/internal/text"
	"github.com/marrow/marrow/recommend"
)

// shown is the length of each list in a report.
const shown = 5

type report struct {
	w      io.Writer
	m      *model
	picker recommender
	names  map[string]string
}

func (r report) song(id string) string { return text.Printable(cmp.Or(r.names[id], id)) }

// print writes all that the model says of one user, by default the first, and
// of one song, by default that user's favourite. The user must have ratings.
func (r report) print(user, song string) {
	users, songs := map[string]bool{}, map[string]bool{}
	var favourite *rating
	for each := range r.m.All() {
		users[each.User] = true
		songs[each.Song] = true
		user = cmp.Or(user, each.User)
		if each.User == user && (favourite == nil || each.Score > favourite.Score) {
			favourite = &each
		}
	}
	fmt.Fprintf(r.w, "Ratings: %d. Listeners: %d. Songs: %d.\n", r.m.Len(), len(users), len(songs))

	name := text.Printable(user)
	r.neighbors("Listeners most like "+name, r.m.SimilarUsers(user, shown), text.Printable)
	song = cmp.Or(song, favourite.Song)
	r.neighbors(fmt.Sprintf("Songs most like %s (%s: %s)", r.song(song), name, r.m.Score(user, song)),
		r.m.SimilarSongs(song, shown), r.song)

	picks := r.picker.Recommend(user, shown, nil)
	r.heading("Recommended for "+name, len(picks))
	for i, pick := range picks {
		fmt.Fprintf(r.w, "  %d. %s (%.2f)\n", i+1, r.song(pick.Song), pick.Value)
		fromUsers, fromSongs := r.picker.Explain(user, pick.Song)
		r.reasons("similar listeners", fromUsers, text.Printable)
		r.reasons("near your songs", fromSongs, r.song)
	}
}

func (r report) heading(title string, entries int) {
	fmt.Fprintf(r.w, "\n%s\n", title)
	if entries == 0 {
		fmt.Fprintln(r.w, "  none")
	}
}

func (r report) neighbors(title string, nearest []recommend.Neighbor[string], label func(string) string) {
	r.heading(title+", by distance", len(nearest))
	for _, n := range nearest {
		fmt.Fprintf(r.w, "  %.3f  %s\n", n.Distance, label(n.ID))
	}
}

// reasons lists the two strongest votes in favour, and the strongest against.
func (r report) reasons(title string, votes []recommend.Reason[string], label func(string) string) {
	var parts []string
	for i, v := range votes {
		if v.Value > 0 && i < 2 {
			parts = append(parts, fmt.Sprintf("%s (%s)", label(v.ID), v.Score))
		} else if v.Value < 0 && i == len(votes)-1 {
			parts = append(parts, fmt.Sprintf("despite %s (%s)", label(v.ID), v.Score))
		}
	}
	if len(parts) > 0 {
		fmt.Fprintf(r.w, "       %s: %s\n", title, strings.Join(parts, ", "))
	}
}
