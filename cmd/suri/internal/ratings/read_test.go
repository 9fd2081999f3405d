package ratings

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	header = "userId,movieId,rating,timestamp\n"
	body   = "7,31,2.5,964982703\n7,8,4.0,964981247\n12,31,0,964982224\n3,5,4.5,964983815\n"
	clean  = header + body
)

var cleanRows = []Rating{{0, 0, 2.5}, {0, 1, 4}, {1, 0, 0}, {2, 2, 4.5}}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

// rewrite applies a format with the arguments user, item, rating and time to each row of body.
func rewrite(format string) string {
	var b strings.Builder
	for row := range strings.Lines(body) {
		f := strings.Split(strings.TrimSpace(row), ",")
		fmt.Fprintf(&b, format+"%.0[4]s\n", f[0], f[1], f[2], f[3])
	}
	return b.String()
}

func encode(e encoding.Encoding, text string) string {
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

func zip(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); err != nil {
		panic(err)
	}
	w.Close()
	return b.String()
}

// sameAsClean holds files that differ from clean only in how they were saved.
var sameAsClean = map[string]string{
	"clean":                  clean,
	"no header":              body,
	"three columns":          rewrite("%s,%s,%s"),
	"tabs":                   replace(clean, ",", "\t"),
	"semicolons":             replace(clean, ",", ";"),
	"decimal commas":         replace(clean, ",", ";", ".", ","),
	"decimal commas, bare":   replace(body, ",", ";", ".", ","),
	"decimal commas, tabs":   replace(body, ",", "\t", ".", ","),
	"decimal commas, quoted": header + replace(rewrite(`%s|%s|"%s"|%s`), "|", ",", ".", ","),
	"spaces":                 replace(clean, ",", " "),
	"aligned":                rewrite("%6s %6s\t%6s  "),
	"commented header":       "# user item rating\n" + rewrite("%s %s %s"),
	"double colons":          replace(body, ",", "::"),
	"bars":                   replace(clean, ",", "|"),
	"padded":                 replace(clean, ",", " , "),
	"trailing separator":     replace(clean, "\n", ",\n"),
	"trailing in rows only":  header + replace(body, "\n", ",\n"),
	"upper case":             strings.ToUpper(clean),
	"header in words":        "User ID,Movie ID,Star rating,When\n" + body,
	"foreign header":         "Kunde,Titel,Bewertung,Zeit\n" + body,
	"numbered headings":      "V1,V2,V3\n" + rewrite("u%s,i%s,%s"),
	"reordered":              "time,rating,item_id,user_id\n" + rewrite("%[4]s,%[3]s,%[2]s,%[1]s"),
	"index column":           ",user,item,rating\n" + rewrite("9,%s,%s,%s"),
	"id beside name":         "user,movie,movieId,rating\n" + rewrite("%s,Up,%s,%s"),
	"title":                  "Ratings export, 2024\n\n" + clean,
	"title, no header":       "Ratings export, 2024\n" + body,
	"title in spaces":        "Ratings export 2024\n" + rewrite("%s %s %s"),
	"title as wide as a row": "Ratings for 2024\n" + rewrite("u%s i%s %s"),
	"dated title":            "Export of 3 2024\n" + replace(clean, ",", " "),
	"title in cells":         "Report,,,\n,,,\nDetails,,Values,\n" + clean,
	"separator line":         "sep=;\n" + replace(clean, ",", ";"),
	"comments":               "# by Ann\n" + replace(clean, "12,", "#1,2,3,4\n12,"),
	"joined files":           replace(clean, "12,", "\ufeff"+header+"12,"),
	"joined, first bare":     replace(body, "12,", header+"12,"),
	"quoted":                 `"user","item","rating"` + "\n" + rewrite(`"%s", "%s" ,"%s"`),
	"quoted prose":           "review,user,item,rating\n" + rewrite("\"So; so,\n\n\"\"1,2,3\"\"\",%s,%s,%s"),
	"prose, then padding":    "review,user,item,rating\n" + rewrite("\"So,\nso\" ,%s,%s,%s"),
	"prose, then a stray":    "review,size,user,item,rating\n" + rewrite("\"So,\nso\",5\" disk,%s,%s,%s"),
	"a stray, then prose":    "size,review,user,item,rating\n" + rewrite("5\" disk,\"So \"\"so\"\",\n\"\"1,2\"\"\nso\",%s,%s,%s"),
	"padded folder":          "folder,user,item,rating\n" + rewrite(`"C:\" ,"%s",%s,%s`),
	"stray quotes":           "title,size,user,item,rating\n" + rewrite(`"Jaws, 2" again,5" disk,%s,%s,%s`),
	"backslashes":            `"user";"item";"rating"` + "\n" + rewrite(`"%s";"\"a;%s\"";"%s"`),
	"quoted word":            "title\tuser\titem\trating\n" + rewrite("\"Jaws\" again\t%s\t%s\t%s"),
	"unquoted prose":         "user,item,rating,title\n" + rewrite("%s,%s,%s,Matrix, The"),
	"optional remark":        replace(header, "\n", ",remark\n") + replace(body, "703", "703,fine"),
	"extra text":             rewrite("%s,%s,%s,a;b;c,2024-01-31 10:00"),
	"text ids":               rewrite("user %s,B00%sX,%s"),
	"hash ids":               rewrite("#%s,#%s,%s"),
	"huge ids":               rewrite("340282366920938463463374607431768211%s,-9007199254740992%s,%s"),
	"padded ids":             rewrite("%06s,%09s,%s"),
	"float ids":              header + rewrite("%s.0,%s.0,%s,%s"),
	"exponents":              replace(clean, "2.5", "25E-1", ",0,", ",-0.0,", "4.5", "+4.5"),
	"blank rows":             "\n" + replace(clean, "\n", "\n \t\n,,,\n\n"),
	"CR LF":                  replace(clean, "\n", "\r\n"),
	"CR":                     replace(clean, "\n", "\r"),
	"no last line end":       strings.TrimSpace(clean),
	"Ctrl-Z":                 clean + "\x1a",
	"UTF-8 mark":             "\ufeff" + body,
	"UTF-16LE":               encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
	"UTF-16BE":               encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
	"UTF-16LE, no mark":      encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean),
	"UTF-16BE, no mark":      encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
	"UTF-32":                 encode(utf32.UTF32(utf32.BigEndian, utf32.UseBOM), clean),
	"Latin-1":                encode(charmap.ISO8859_1, replace(rewrite("%s,%s,%s"), "7,", "Zoë,", "12,", "Zoé,")),
	"gzip":                   zip(clean),
	"gzip in parts":          zip(header) + zip(body),
	"gzip of UTF-16":         zip(encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean)),
}

func TestFormsOfTheSameFile(t *testing.T) {
	want := &Set{Rows: cleanRows}
	for name, file := range sameAsClean {
		t.Run(name, func(t *testing.T) {
			set, err := Read(iotest.OneByteReader(strings.NewReader(file)), Columns{})
			require.NoError(t, err)
			assert.Equal(t, cleanRows, set.Rows)
			assert.Equal(t, [2]int{3, 3}, [2]int{set.Users, set.Items})
			assert.Equal(t, want.Digest(), set.Digest())
		})
	}
}

// refusals holds bad files and what their errors must say.
var refusals = []struct{ file, want string }{
	{"", "holds no ratings"},
	{header, "no ratings below its header"},
	{"Dear Ann,\nthe ratings follow.\n", `found no row with a user, an item and a numeric rating; line 1 is "Dear Ann,"`},
	{"1,2\n3,4\n", "found no row"},
	{replace(clean, "4.0", "four"), `line 3: the rating "four" is not a number in "7,8,four,964981247"`},
	{replace(clean, "4.0", "NaN", "\n", "\r\n\r\n"), `line 5: the rating "NaN" is not a number`},
	{replace(clean, "4.0", "0x4"), `the rating "0x4" is not a number`},
	{replace(clean, "4.0", "1e999"), `the rating "1e999" is beyond the limit`},
	{replace(clean, "4.0", ""), "line 3: the rating is empty"},
	{replace(clean, "4.0", `"1,250"`), `the rating "1,250" could be 1.25 or 1250`},
	{replace(clean, ",", ";", "4.0", "1.250", ".", ","), `the rating "1.250" could be 1.25 or 1250`},
	{"1;1;500\n1;2;4.000\n", `line 2: the rating "4.000" could be 4 or 4000`},
	{replace(clean, "4.0", "4,5"), "line 3: expected 4 fields but found 5"},
	{replace(clean, "8,4.0", "4.0"), "line 3: expected 4 fields but found 3"},
	{replace(clean, "12,", "NULL,"), `line 4: the user is "NULL"`},
	{replace(clean, "12,", "#N/A,"), `line 4: the user is "#N/A"`},
	{"#REF!,1,2,3\n" + body, `line 1: the user is "#REF!"`},
	{"ann,up,3\nbob,#VALUE!,4\n", `line 2: the item is "#VALUE!"`},
	{`"user" "item" "rating"` + "\n" + rewrite(`"9" %s %s %s`), "line 2: the rows have one field more than the header"},
	{clean + "Total,,11,\n", "line 6: the item is empty"},
	{clean + "3,9", "line 6: expected 4 fields but found 2"},
	{"user,item,rating,title\n" + replace(rewrite("%s,%s,%s,Up"), "4.5", "4,5"), "line 5: expected 4 fields"},
	{"user,item,rating,time,title\n" + replace(rewrite("%s,%s,%s,%s,Up"), "8,4.0", "4.0"), "line 3: expected 5 fields"},
	{"user id item id rating\n" + rewrite("%s %s %s"), "5 headings stand over rows of 3 fields"},

	// A bad first row must not pass for a header or a title.
	{replace(body, "2.5", "good"), `line 1: the rating "good"`},
	{"5,6\n" + body, "line 1: expected 4 fields but found 2"},
	{",6,3.0,964982703\n" + body, "line 1: the user is empty"},
	{",up,3\n1,up,3\n2,it,4\n", "line 1: the user is empty"},
	{"ann,up,n/a\nbob,up,3\ncy,it,4\n", `line 1: the rating "n/a"`},
	{"ann,up,good\nann,it,3\ncy,it,4\n", `line 1: the rating "good"`},
	{"ann,up,good\nbob,up,3\ncy,it,4\n", `line 1: the rating "good"`},
	{"u3,film7,\nu12,film8,3\nu5,film9,4\n", "line 1: the rating is empty"},
	{"u3,film7,#DIV/0!\nu12,film8,3\nu5,film9,4\n", `line 1: the rating "#DIV/0!"`},
	{header + "7,\"31,2.5,964982703\n", "line 2: a quote is never closed"},
	{replace(clean, "703", `703,"so`, "224", `224,"so`), "line 2: a quote is never closed"},

	{clean + `7,"31,"2.5",964982703` + "\n", "line 6: expected 4 fields but found 3"},
	{"rating;user;item\n" + rewrite(`"%[3]s";"%[1]s";"%[2]s\""`), `line 2: a quote is never closed at the end of a field in "\"2.5\";\"7\";\"31\\\"\""; if a backslash`},

	{",u1,u2,u3\nf1,4,,2\nf2,5,3,\nf3,,1,4\n", "a matrix of users by items: write one rating a row"},
	{"0 0 3 0\n5 0 0 0\n0 1 4 2\n", "a matrix of users by items"},
	{"user,Up,It,Jaws\nann,4,NA,2\nbob,NA,3,NA\n", "a matrix of users by items"},

	{zip(clean)[:60], "the gzip data is damaged or cut short"},
	{"\x1f\x8b\x00", "the gzip data is damaged or cut short"},
	{"PK\x03\x04...", "a zip archive or a workbook"},
	{`{"user":1,"item":2,"rating":3}`, "the file is JSON"},
	{"[\r\n  {\r\n", "the file is JSON"},
	{clean + "\x00\x00\x00", "line 6 holds a zero byte"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		_, err := Read(strings.NewReader(c.file), Columns{})
		assert.ErrorContains(t, err, c.want, "%q", c.file)
	}
}

func TestWhatIsSkippedOrAssumedIsNoted(t *testing.T) {
	for file, want := range map[string][]string{
		clean:                                       nil,
		body:                                        {"took columns 1, 2 and 3 as user, item and rating"},
		"user;item;rating\n1;2;4.000\n":             {`took the "." in ratings such as "4.000" as a decimal mark`},
		"My ratings\n" + clean:                      {`skipped line 1, which is not a rating: "My ratings"`},
		"# a\n" + clean + "# b\n":                   {`skipped 2 titles, comments or repeated headers, from line 1: "# a"`},
		replace(clean, "12,", "007,"):               {`"7" and "007" count as different users, because ids are compared as text`},
		replace(clean, ",5,", ",1.23457E+18,"):      {`item "1.23457E+18" looks rounded by a spreadsheet, which may have merged different items`},
		"Ratings for 2024\nann up 3\nbob it 4\n":    {"took columns 1, 2 and 3 as user, item and rating", `took line 1 as a rating; if it is a title, begin it with #: "Ratings for 2024"`},
		"user,item,rating\nAnn,1,3\nann,2,4\n":      {`"Ann" and "ann" count as different users, because ids are compared as text`},
		"user,item,rating\n1,a b,3\n2,a\u00a0b,4\n": {`"a b" and "a\u00a0b" count as different items, because ids are compared as text`},
		clean + "Mean,4,2.75,0\n":                   {`"Mean" counts as one of the users, though most are numbers; if its row is a total, delete it`},
		"user,item,rating\nann,up,3\nann,it,4\nbob,up,4\nall,3,11\n": {`took line 5 as a rating, though it lies far from all the others; if it is a total, delete it: "all,3,11"`},
		"0,1,2\n" + rewrite("%s,%s,%s"):                              {"took columns 1, 2 and 3 as user, item and rating", `took line 1 as a rating; if it is a header, begin it with #: "0,1,2"`},
		"who,what,how\n" + rewrite("%s,%s,%s"):                       {"took columns 1, 2 and 3 as user, item and rating", `took line 1 as a header: "who,what,how"`},
	} {
		set, err := Read(strings.NewReader(file), Columns{})
		require.NoError(t, err)
		assert.Equal(t, want, set.Notes)
	}
}

func TestIDsKeepTheirSpelling(t *testing.T) {
	set, err := Read(strings.NewReader("007::\"a::b\"::1\nZo\xeb::\"\"\"c\"\"\"::2\n007::\"\\\"d\\\"\"::3\n"), Columns{})
	require.NoError(t, err)
	assert.Equal(t, []string{"007", "Zoë"}, set.UserIDs)
	assert.Equal(t, []string{"a::b", `"c"`, `"d"`}, set.ItemIDs)
}

func TestBadRowBeyondTheSample(t *testing.T) {
	_, err := Read(strings.NewReader(header+strings.Repeat(body, 1000)+"1,2,x,3\n"), Columns{})
	assert.ErrorContains(t, err, `line 4002: the rating "x"`)
}

func TestFailedReadIsNotTakenForTheEnd(t *testing.T) {
	broken := errors.New("disk fell off")
	_, err := Read(io.MultiReader(strings.NewReader(clean+"1,2,"), iotest.ErrReader(broken)), Columns{})
	assert.ErrorIs(t, err, broken)
}

// endless yields its text for ever, and counts the bytes taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.taken+i)%len(e.text)]
	}
	e.taken += len(p)
	return len(p), nil
}

func TestLimitsStopReadingEarly(t *testing.T) {
	for _, c := range []struct{ start, repeated, want string }{
		{clean, "9", "line 6 is longer than the limit of 1048576 bytes"},
		{clean + `1,2,3,"`, "on and on and on and on and on and on\n", "line 6: a quote is never closed"},
		{clean + `1,2,3,"`, strings.Repeat("x", 900) + "\n" + `","`, "line 6: a quote is never closed, or the row is longer than the limit of 1048576 bytes"},
		{clean, strings.Repeat(",", maxColumns) + "\n", "line 6: more than the limit of 16384 columns"},
	} {
		tail := &endless{text: c.repeated}
		_, err := Read(io.MultiReader(strings.NewReader(c.start), tail), Columns{})
		require.ErrorContains(t, err, c.want)
		assert.Less(t, tail.taken, 2*MaxLine)
	}

	longest := "3,5,4.5," + strings.Repeat("x", MaxLine-8)
	set, err := Read(strings.NewReader("user,item,rating,review\r\n"+longest+"\r\n"), Columns{})
	require.NoError(t, err)
	assert.Equal(t, []Rating{{0, 0, 4.5}}, set.Rows)
}
