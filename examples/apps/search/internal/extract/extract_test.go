package extract

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/examples/apps/search/internal/robots"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

func TestText(t *testing.T) {
	const gbk = "\xbd\xbb\xbb\xbb\xbb\xfa" // 交换机
	for _, c := range []struct{ body, contentType, title, text string }{
		{"", "", "", ""},
		{"\ufeff<title>cafe\u0301</title>nai&#x308;ve", "", "caf\u00e9", "na\u00efve"},
		{"<title> A &amp;\n B </title><p>one</p><p>two<br>three", "", "A & B", "one two three"},
		{"a<script>if (x<y) '<p>no</p>'</script>b<STYLE>p{}</STYLE>c<!-- no -->d", "", "", "a b cd"},
		{"<select><option>no<b>no</b><option>no<optgroup><option>no</select>yes", "", "", "yes"},
		{"<datalist><option>no</option></datalist>yes<template><p>no</template>", "", "", "yes"},
		{"<script src=x /><title/>yes<noscript><p>too</p></noscript><iframe>no</iframe>", "", "", "yes too"},
		{"<svg><title>icon</title></svg><title>first</title><title>second</title>", "", "first", ""},
		{"<b>W</b>or<wbr>d <a>one</a><a>two</a>s<td>x<td>y", "", "", "Word one twos x y"},
		{"&lt;p&gt; caf&eacute; &#x4ea4;&nbsp;&#25442; hy&shy;phen", "", "", "<p> café 交 换 hyphen"},
		{"a\x1b[31m  b\u202ec\r\n\x00d\xff", "text/html; charset=utf-8", "", "a [31m bc d\ufffd"},
		{"<title>" + gbk + "</title>", "text/html; charset=GBK", "交换机", ""},
		{`<meta charset="gb2312">` + gbk, "text/html", "", "交换机"},
		{`<meta http-equiv="Content-Type" content="text/html; charset=gbk">` + gbk, "", "", "交换机"},
		{`<meta charset="utf-8">caf` + "\xe9", "text/html; charset=iso-8859-1", "", "café"},
		{"one\u200btwo", "text/html; charset=utf-8", "", "one two"},
		{"\ufeff<p>交换机", "", "", "交换机"},
		{"\xff\xfeh\x00i\x00", "", "", "hi"},
	} {
		if doc := Text(store.Page{ContentType: c.contentType, Body: []byte(c.body)}); doc.Title != c.title || doc.Text != c.text {
			t.Errorf("%q gives %q and %q, want %q and %q", c.body, doc.Title, doc.Text, c.title, c.text)
		}
	}
}

const address = "http://site.test/dir/page"

func pageOf(body string) store.Page {
	return store.Page{URL: address, ContentType: "text/html; charset=utf-8", Body: []byte(body)}
}

func TestNavigationIsLeftOut(t *testing.T) {
	for body, want := range map[string]string{
		`a<nav>no<div>no</div><nav>no</nav>no</nav>b`:                                                                                "a b",
		`<div class="top navheader"><table><tr><td>no</table><div>no</div>no</div>b`:                                                 "b",
		`<ul role=navigation><li>no<li>no</ul><ul class=navy><li>a</ul>`:                                                             "a",
		`<div id=navigation>no</div><section id=navigation>a</section>`:                                                              "a",
		`<div class=section id=navigation>a</div><h2 class=nav>b</h2>`:                                                               "a b",
		`<header><nav>never closed</header>a`:                                                                                        "a",
		`<nav>never closed<main>a`:                                                                                                   "a",
		`<a>Skip to content</a><header><a>no</a> a</header><article><header><a>b</a></header></article><footer>c <a>no</a></footer>`: "a b c",
		`<a name=top>a<footer>b</a></footer>`:                                                                                        "a b",
		`<nav/>a`:                                                                                                                    "a",
		`a <a>Prev</a> <a><b>Up</b></a><a>Home</a> <a>Next »</a>b`:                                                                   "a b",
		`the <a>next</a> step, <a>Next steps</a> <a name=x></a>Next</a>`:                                                             "the next step, Next steps Next",
	} {
		if got := Text(pageOf(body)).Text; got != want {
			t.Errorf("%s gives %q, want %q", body, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	_, links := Links(pageOf(`<a name=x></a><A class=c HREF="a?x=1&amp;y=2">a</A><base target=_top><base href=/one/><base href=/two/>
		<script>"<a href=no>"</script><!-- <a href=no> --><link href=no><img src=no><a href=no rel="external NoFollow"></a>
		<area href=b /><frame src=c><iframe src=d></iframe><noscript><a href=e></a></noscript><a href=e#again><a href=mailto:no>`))
	got := strings.ReplaceAll(strings.Join(slices.Collect(links), " "), "http://site.test/one/", "")
	if got != "a?x=1&y=2 b c d e" {
		t.Error(got)
	}
}

func TestMeta(t *testing.T) {
	const next = "http://site.test/dir/next"
	for _, c := range []struct {
		header http.Header
		body   string
		want   Meta
	}{
		{nil, `<META content="NoIndex" NAME="ROBOTS">`, Meta{Directives: robots.Directives{NoIndex: true}}},
		{nil, `<meta name=marrow-search content=nofollow><meta name=otherbot content=noindex>`, Meta{Directives: robots.Directives{NoFollow: true}}},
		{http.Header{"X-Robots-Tag": {"otherbot: nofollow", "noindex"}}, "", Meta{Directives: robots.Directives{NoIndex: true}}},
		{nil, `<link rel=canonical href=next><link rel=canonical href=no>`, Meta{Canonical: next}},
		{nil, `<link rel=canonical href=next><base href=/>`, Meta{Canonical: "http://site.test/next"}},
		{http.Header{"Link": {`<no>; rel=preload, <next>; rel="canonical"`}}, "", Meta{Canonical: next}},
		{nil, `<meta http-equiv=Refresh content="0; URL = 'next'">`, Meta{Refresh: next, Redirects: true}},
		{nil, `<meta http-equiv=refresh content="0.5,next">`, Meta{Refresh: next, Redirects: true}},
		{http.Header{"Refresh": {"10;url=next"}}, "", Meta{Refresh: next}},
		{nil, `<noscript><meta http-equiv=refresh content="0;url=next"></noscript>`, Meta{Refresh: next}},
		{nil, `<meta http-equiv=refresh content=0>`, Meta{}},
		{nil, `<meta http-equiv=refresh content="0;url=page#top">`, Meta{}},
	} {
		page := pageOf(c.body)
		page.Header = c.header
		if diff := cmp.Diff(c.want, Text(page).Meta); diff != "" {
			t.Errorf("%v %s: %s", c.header, c.body, diff)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("<title> a\x00</title> b  <p>\xe4\xba <option>c"), "text/html; charset=utf-8")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		page := store.Page{URL: address, ContentType: contentType, Body: body}
		doc := Text(page)
		if meta, _ := Links(page); meta != doc.Meta {
			t.Errorf("the crawler reads %+v, and the indexer %+v", meta, doc.Meta)
		}
		for _, s := range []string{doc.Title, doc.Text} {
			if !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) || s != strings.Join(strings.Fields(s), " ") {
				t.Errorf("%q is not one clean line", s)
			}
		}
	})
}
