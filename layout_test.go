package marrow_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/internal/testkit"
)

const module = "github.com/marrow/marrow"

// structures are the families whose own package stands alone. recommend is a family
// too, but is built from others.
var structures = []string{"bitmap", "bloom", "dict", "geohash", "hll", "intset", "ratelimit", "skiplist", "trie", "ziplist"}

func familyOf(pkg string) string {
	family, _, _ := strings.Cut(pkg, "/")
	return family
}

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

// isOurs tells an import of this module from others, once imports has shortened it.
func isOurs(pkg string) bool {
	family := familyOf(pkg)
	return slices.Contains(structures, family) || family == "recommend" || family == "internal"
}

// imports returns what each package of the library imports, on any architecture and
// without its tests. Our own packages come without the module's path.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	for name, text := range files(t, ".go") {
		pkg := path.Dir(name)
		isNested := strings.HasPrefix(pkg, "internal/peers") || strings.HasPrefix(pkg, "internal/integration")
		if !isOurs(pkg) || isNested || strings.HasSuffix(name, "_test.go") {
			continue
		}
		list := all[pkg]
		for _, spec := range testkit.Must(parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)).Imports {
			list = append(list, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module+"/"))
		}
		slices.Sort(list)
		all[pkg] = slices.Compact(list)
	}
	return all
}

func TestImportsPointDown(t *testing.T) {
	outside := []string{"github.com/cespare/xxhash/v2", "golang.org/x/sys/cpu"}
	for pkg, list := range imports(t) {
		standsAlone := slices.Contains(structures, pkg) || isInternal(pkg)
		for _, imported := range list {
			isStandard := !strings.Contains(familyOf(imported), ".")
			switch {
			case isOurs(imported) && !isInternal(imported) && standsAlone:
				t.Errorf("%s imports the public package %s", pkg, imported)
			case !isStandard && !slices.Contains(outside, imported) && pkg != "internal/testkit":
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}

func TestSharedPackagesAreShared(t *testing.T) {
	all := imports(t)
	families := map[string]map[string]bool{} // that use each package, directly or not
	var use func(family, pkg string)
	use = func(family, pkg string) {
		if families[pkg] == nil {
			families[pkg] = map[string]bool{}
		}
		families[pkg][family] = true
		for _, imported := range all[pkg] {
			if isInternal(imported) {
				use(family, imported)
			}
		}
	}
	for pkg := range all {
		if !isInternal(pkg) {
			use(familyOf(pkg), pkg)
		}
	}
	for pkg, users := range families {
		if familyOf(pkg) == "internal" && len(users) == 1 {
			t.Errorf("%s belongs under %v, which alone uses it", pkg, slices.Collect(maps.Keys(users)))
		}
	}
}

func TestOnlyListedPackagesUseUnsafe(t *testing.T) {
	allowed := map[string]string{
		"bitmap":                   "aligns a search, and stores words among 16-bit offsets",
		"bloom":                    "passes a batch's keys to assembly",
		"bloom/internal/table":     "views a table as its stored bytes, and advises the kernel on its pages",
		"internal/batchhash":       "reads strings and byte slices alike",
		"dict/cache":               "keeps a key in its entry's allocation, and stores a word atomically",
		"internal/keyhash":         "reads a key of a named type as its integer or string",
		"internal/mapkey":          "reaches the strings in a key's unexported fields",
		"internal/prefetch":        "passes addresses to assembly",
		"internal/view":            "views a string as bytes, and the reverse",
		"skiplist/internal/bptree": "links to leaves and to index nodes through one type",
		"trie":                     "holds a node's children as a pointer and a count, not a slice",
		"trie/ahocorasick":         "sizes its tables",
	}
	var got []string
	for pkg, list := range imports(t) {
		if slices.Contains(list, "unsafe") {
			got = append(got, pkg)
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(allowed)), got); diff != "" {
		t.Errorf("(-listed +found):\n%s", diff)
	}
}

var arrow = regexp.MustCompile(`(?m)^\s*(\S+) --> (.+)$`)

// The picture has every import between public packages, and the tables have every
// internal package.
func TestArchitecturePageIsTrue(t *testing.T) {
	page := string(testkit.Must(os.ReadFile("docs/architecture.md")))
	belongsInPicture := func(pkg string) bool {
		return isOurs(pkg) && (!isInternal(pkg) || strings.Contains(page, " "+path.Base(pkg)+"(["))
	}
	var drawn, actual []string
	for _, line := range arrow.FindAllStringSubmatch(page, -1) {
		for target := range strings.SplitSeq(line[2], " & ") {
			drawn = append(drawn, line[1]+" > "+target)
		}
	}
	for pkg, list := range imports(t) {
		if isInternal(pkg) && !strings.Contains(page, "`"+pkg+"`") {
			t.Errorf("the page lacks %s", pkg)
		}
		for _, imported := range list {
			if belongsInPicture(pkg) && belongsInPicture(imported) {
				actual = append(actual, path.Base(pkg)+" > "+path.Base(imported))
			}
		}
	}
	slices.Sort(drawn)
	slices.Sort(actual)
	if diff := cmp.Diff(actual, drawn); diff != "" {
		t.Errorf("(-imported +drawn):\n%s", diff)
	}
}

// The short statement of an if or a switch declares what is tested, and does nothing else.
func TestHeadersOnlyDeclare(t *testing.T) {
	for name, text := range files(t, ".go") {
		positions := token.NewFileSet()
		ast.Inspect(testkit.Must(parser.ParseFile(positions, name, text, parser.SkipObjectResolution)), func(n ast.Node) bool {
			var short ast.Stmt
			switch n := n.(type) {
			case *ast.IfStmt:
				short = n.Init
			case *ast.SwitchStmt:
				short = n.Init
			}
			if assignment, ok := short.(*ast.AssignStmt); short != nil && (!ok || assignment.Tok != token.DEFINE) {
				t.Errorf("%v: give this statement a line of its own", positions.Position(short.Pos()))
			}
			return true
		})
	}
}
