package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/marrow/marrow/examples/internal/text"
)

const (
	top    = 10
	around = 3 // players on each side of the one asked for
)

// standing returns the rank of a score, from 1, and how many players share it.
func (b *board) standing(score float64) (rank, sharing int) {
	from, to := b.set.Ranks(score, score)
	return b.set.Len() - to + 1, to - from
}

func (b *board) printTop(w io.Writer, player string) {
	first := "highest"
	if b.lowest {
		first = "lowest"
	}
	fmt.Fprintf(w, "Top %d of %d by %s, %s first\n", min(top, b.set.Len()), b.set.Len(), text.Printable(b.column), first)
	b.printRows(w, 0, top, player)
	if _, score, ok := b.set.At(b.set.Len() - 1 - top); ok {
		if rank, sharing := b.standing(score); rank <= top {
			fmt.Fprintf(w, "  and %d more at rank %d\n", rank+sharing-1-top, rank)
		}
	}
}

func (b *board) printPlayer(w io.Writer, player string) {
	score, _ := b.set.Score(player)
	rank, sharing := b.standing(score)
	fmt.Fprintf(w, "\n%s has rank %d of %d", text.Printable(player), rank, b.set.Len())
	if sharing > 1 {
		fmt.Fprintf(w, ", in a tie of %d", sharing)
	}
	fmt.Fprintln(w)
	position, _ := b.set.BackwardRank(player)
	b.printRows(w, position-around, position+around+1, player)
}

// printRows lists the positions [from, to), counted from the best, and points at
// one player.
func (b *board) printRows(w io.Writer, from, to int, marked string) {
	rankWidth, scoreWidth := len(strconv.Itoa(b.set.Len())), 0
	for _, score := range b.set.BackwardSlice(from, to) {
		scoreWidth = max(scoreWidth, len(b.format(score)))
	}
	for player, score := range b.set.BackwardSlice(from, to) {
		mark := ' '
		if player == marked {
			mark = '>'
		}
		rank, _ := b.standing(score)
		fmt.Fprintf(w, "%c %*d  %*s  %s\n", mark, rankWidth, rank, scoreWidth, b.format(score), text.Printable(player))
	}
}
