package ratings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// An idColumn numbers the ids of one column in order of first appearance.
// Ids are compared as text, so that none is too large and "007" is not "7".
type idColumn struct {
	role    role
	numeric bool // the column holds numbers, so "NULL" in it is no one's name
	ids     []string
	index   map[string]int32  // of ids
	spelled map[string]string // each id that differs from its bare form, by that form
	doubts  [kinds]string     // the first sign of each kind that the ids were damaged
}

// The kinds of doubt about a column.
const (
	oddID = iota
	twinIDs
	kinds
)

func newIDColumn(r role, numeric bool) *idColumn {
	return &idColumn{role: r, numeric: numeric, index: map[string]int32{}, spelled: map[string]string{}}
}

func (c *idColumn) number(id string) (int32, error) {
	if n, ok := c.index[id]; ok {
		return n, nil
	}
	if id == "" {
		return 0, fmt.Errorf("the %s is empty", c.role)
	}
	if c.numeric && isMissing(id) || isSheetError(id) {
		return 0, fmt.Errorf("the %s is %s", c.role, quote(id))
	}
	id = strings.Clone(id) // or the map would keep the whole line alive
	c.inspect(id)
	c.index[id], c.ids = int32(len(c.ids)), append(c.ids, id)
	return c.index[id], nil
}

var roundedID = regexp.MustCompile(`^\d[.,]\d{1,5}E\+\d\d$`)

// inspect looks for the marks that spreadsheets and typing leave on ids.
func (c *idColumn) inspect(id string) {
	switch {
	case c.doubts[oddID] != "":
	case strings.Contains(id, "E+") && roundedID.MatchString(id):
		c.doubts[oddID] = fmt.Sprintf("%s %s looks rounded by a spreadsheet, which may have merged different %[1]ss", c.role, quote(id))
	case c.numeric && !strings.ContainsAny(id, "0123456789"):
		c.doubts[oddID] = fmt.Sprintf("%s counts as one of the %ss, though most are numbers; if its row is a total, delete it", quote(id), c.role)
	}
	if c.doubts[twinIDs] != "" {
		return
	}
	bare := bareForm(id)
	twin := c.spelled[bare]
	if _, ok := c.index[bare]; ok {
		twin = bare
	}
	if twin != "" {
		c.doubts[twinIDs] = fmt.Sprintf("%s and %s count as different %ss, because ids are compared as text", quote(twin), quote(id), c.role)
	} else if bare != id {
		c.spelled[bare] = id
	}
}

// bareForm makes "007" and "7.0" into "7" and "Ann" into "ann", and evens out characters that look alike.
func bareForm(id string) string {
	digits := strings.TrimSuffix(id, ".0")
	if !isDigits(digits) {
		return norm.NFKC.String(strings.ToLower(id))
	}
	return strings.TrimLeft(digits[:len(digits)-1], "0") + digits[len(digits)-1:]
}

func (c *idColumn) notes() []string {
	return slices.DeleteFunc(slices.Clone(c.doubts[:]), func(doubt string) bool { return doubt == "" })
}
