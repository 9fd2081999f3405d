package ratings

import (
	"fmt"
	"regexp"
	"strings"
)

// An idColumn numbers the ids of one column in order of first appearance.
// Ids are compared as text, so that none is too large and "007" is not "7".
type idColumn struct {
	role    role
	numeric bool // the column holds numbers, so "NULL" in it is no one's name
	ids     []string
	index   map[string]int32  // of ids
	padded  map[string]string // the spelling of each padded id, by its bare form
	doubt   []string          // the first sign, if any, that the ids were damaged
}

func newIDColumn(r role, numeric bool) *idColumn {
	return &idColumn{role: r, numeric: numeric, index: map[string]int32{}, padded: map[string]string{}}
}

func (c *idColumn) number(id string) (int32, error) {
	if n, ok := c.index[id]; ok {
		return n, nil
	}
	if id == "" {
		return 0, fmt.Errorf("the %s is empty", c.role)
	}
	if c.numeric && isMissing(id) {
		return 0, fmt.Errorf("the %s is %s", c.role, quote(id))
	}
	id = strings.Clone(id) // or the map would keep the whole line alive
	if c.doubt == nil {
		c.inspect(id)
	}
	c.index[id], c.ids = int32(len(c.ids)), append(c.ids, id)
	return c.index[id], nil
}

var roundedID = regexp.MustCompile(`^\d[.,]\d{1,5}E\+\d\d$`)

// inspect looks for the marks that spreadsheets leave on ids.
func (c *idColumn) inspect(id string) {
	if strings.Contains(id, "E+") && roundedID.MatchString(id) {
		c.doubt = []string{fmt.Sprintf("%s %s looks rounded by a spreadsheet, which may have merged different %[1]ss", c.role, quote(id))}
		return
	}
	digits := strings.TrimSuffix(id, ".0")
	if !isDigits(digits) {
		return
	}
	bare := strings.TrimLeft(digits[:len(digits)-1], "0") + digits[len(digits)-1:]
	twin := c.padded[bare]
	if _, ok := c.index[bare]; ok {
		twin = bare
	}
	if twin != "" {
		c.doubt = []string{fmt.Sprintf("%s and %s count as different %ss, because ids are compared as text", quote(twin), quote(id), c.role)}
	} else if bare != id {
		c.padded[bare] = id
	}
}
