package als

import (
	"math"
	"slices"

	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
)

// Weights makes the equations. For N ratings, of which user u has nᵤ and song i has nᵢ,
// training minimises
//
//	Σ over ratings (wᵤ + aᵢ)(t - x·y)²  +  Σ over unheard pairs aᵢ(x·y)²  +  Σ λᵤ|x|²  +  Σ λᵢ|y|²
//
//	wᵤ = 2 √(E/nᵤ)     one of few scores says more than one of many
//	aᵢ = (nᵢ/gI)^¼     not to have heard a hit says more than to have missed a rarity
//	λᵤ = c √gU         λᵢ = c √nᵢ
//
// The target t is the cube root of the score, or -0.25 for a skip, scaled so that t² has
// a mean of 1. gU and gI are the geometric means of nᵤ and nᵢ over all ratings,
// and E = N/gI. The constants were chosen on folds of training data from Last.fm and MovieLens.
type Weights struct {
	userLen, songLen float64 // gU and gI
	songs            float64 // E: in effect, how many songs there are
	ridge            float64 // c
	unit             float64 // the root mean square of the raw targets
}

// rawTargets is t by score + 1, before it is scaled.
var rawTargets = [...]float64{-0.25, 0, 1, math.Cbrt(2), math.Cbrt(3), math.Cbrt(4), math.Cbrt(5)}

func newWeights(users, songs matrix.Rows) Weights {
	if len(users) == 0 {
		return Weights{1, 1, 1, 1, 1}
	}
	var n, userLogs, songLogs, squares float64
	for _, row := range users {
		n += float64(len(row))
		userLogs += float64(len(row)) * math.Log(float64(len(row)))
		for _, rating := range row {
			squares += rawTargets[rating.Score()+1] * rawTargets[rating.Score()+1]
		}
	}
	for _, row := range songs {
		songLogs += float64(len(row)) * math.Log(float64(len(row)))
	}
	w := Weights{userLen: math.Exp(userLogs / n), songLen: math.Exp(songLogs / n), unit: math.Sqrt(squares / n)}
	w.songs = n / w.songLen
	boost := 1 + 0.5*max(0, min(n/1000, 1-n/50_000)) // small sets overfit sooner
	w.ridge = boost * (1 + 2*math.Sqrt(w.songs/w.userLen))
	return w
}

// Target returns t.
func (w *Weights) Target(score int8) float32 { return float32(rawTargets[score+1] / w.unit) }

// heard returns wᵤ.
func (w *Weights) heard(scores int) float32 {
	return float32(2 * math.Sqrt(w.songs/float64(max(1, scores))))
}

// unheard returns aᵢ.
func (w *Weights) unheard(listeners uint32) float32 {
	return float32(math.Sqrt(math.Sqrt(float64(listeners) / w.songLen)))
}

// BeginSong starts a song's equation, where G is the users' Σ x·xᵀ:
//
//	(aᵢG + λᵢI + Σ wᵤ x·xᵀ) y = Σ (wᵤ + aᵢ) t x
func (w *Weights) BeginSong(e *linalg.Equation, listeners int) {
	e.Scale = w.unheard(uint32(listeners))
	e.Ridge = float32(w.ridge * math.Sqrt(float64(listeners)))
	e.Terms = slices.Grow(e.Terms[:0], listeners)
}

// AddListener adds the term of a user who has that many scores.
func (w *Weights) AddListener(e *linalg.Equation, x []float32, scores int, score int8) {
	heard := w.heard(scores)
	e.Terms = append(e.Terms, linalg.Term{Vector: x, Weight: heard, Target: (heard + e.Scale) * w.Target(score)})
}

// BeginUser returns wᵤ and starts a user's equation, where G is the songs' Σ aᵢ y·yᵀ:
//
//	(G + λᵤI + Σ wᵤ y·yᵀ) x = Σ (wᵤ + aᵢ) t y
func (w *Weights) BeginUser(e *linalg.Equation, scores int) (heard float32) {
	e.Scale = 1
	e.Ridge = float32(w.ridge * math.Sqrt(w.userLen))
	e.Terms = slices.Grow(e.Terms[:0], scores)
	return w.heard(scores)
}

// AddSong adds the term of a song, given wᵤ.
func (w *Weights) AddSong(e *linalg.Equation, heard float32, song *Record, score int8) {
	e.Terms = append(e.Terms, linalg.Term{Vector: song.Vector, Weight: heard, Target: (heard + w.unheard(song.Scores)) * w.Target(score)})
}
