package store

import (
	"strings"
	"testing"
)

func TestParseLocation(t *testing.T) {
	for _, file := range []string{"users.db", "/var/lib/a=b/users.db", `C:\data\users.db`, "./host=db", "./:memory:", "data/me@home.db", "users #1?.db"} {
		if at, err := ParseLocation(file); at != (Location{File: file}) || err != nil {
			t.Errorf("%q gave %+v, %v", file, at, err)
		}
	}
	for _, settings := range []string{"postgres://db/app", "postgresql:///app", "host=db password=secret", " dbname = app", "host=/run/postgresql"} {
		if at, err := ParseLocation(settings); at != (Location{Postgres: settings}) || err != nil {
			t.Errorf("%q gave %+v, %v", settings, at, err)
		}
	}
	for _, other := range []string{
		":memory:", "file::memory:?cache=shared", "file:users.db?mode=memory", "sqlite://users.db", "mysql://app:secret@db/app",
		"app:secret@tcp(db)/app", "app@db/app", "127.0.0.1:5432/app", "Host=db;Password=secret", "host=db;password=secret",
		"jdbc:postgresql://db/app", "POSTGRES://app:secret@db", "postgres:/db/app", "Data Source=users.db",
	} {
		if at, err := ParseLocation(other); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %+v, %v", other, at, err)
		}
	}
}
