package cgen

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// typeName returns the name of t, which it declares if that is the first use.
func (f *File) typeName(t *ir.Type) string {
	if t.IsScalar() || f.declared[t.Name] {
		return t.Name
	}
	f.declared[t.Name] = true
	var members []string
	switch {
	case t.Kind == ir.Pointer:
		fmt.Fprintf(&f.types, "typedef %s *%s;\n", f.typeName(t.Elem), t.Name)
		return t.Name
	case t.Size == 0:
		members = []string{"u8 nothing;"} // C++ has no empty types; values of this one are never stored
	case t.Kind == ir.Array:
		members = []string{fmt.Sprintf("%s at[%d];", f.typeName(t.Elem), t.Len)}
	default:
		members = f.members(t)
	}
	fmt.Fprintf(&f.types, "typedef struct { %s } %s;\n", strings.Join(members, " "), t.Name)
	if t.Kind == ir.Struct && t.Size > 0 {
		fmt.Fprintf(&f.types, "SURI_ASSERT(sizeof(%s) == %d);\n", t.Name, t.Size)
	}
	return t.Name
}

// members declares the fields of t. An empty field is left out, apart from its effect on layout.
func (f *File) members(t *ir.Type) (members []string) {
	end := int64(0)
	for i, field := range t.Fields {
		if field.Type.Size == 0 {
			continue
		}
		align := field.Type.Align
		if len(members) == 0 {
			align = t.Align
		}
		for field.Offset-end >= align {
			align *= 2
		}
		attribute := ""
		if align > field.Type.Align && hasEmptyField(t) {
			attribute = fmt.Sprintf(" __attribute__((aligned(%d)))", align)
		}
		members = append(members, fmt.Sprintf("%s %s%s;", f.typeName(field.Type), fieldName(t, i), attribute))
		end = field.Offset + field.Type.Size
	}
	if t.Fields[len(t.Fields)-1].Type.Size == 0 {
		members = append(members, fmt.Sprintf("u8 padding[%d];", t.Size-end))
	}
	return members
}

func hasEmptyField(t *ir.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return f.Type.Size == 0 })
}

// fieldName returns a name that is no keyword or macro in either language.
func fieldName(t *ir.Type, i int) string {
	switch name := t.Fields[i].Name; {
	case t.Kind == ir.Slice:
		return name
	case name == identifier(name):
		return name + "_"
	default:
		return fmt.Sprintf("field%d", i)
	}
}

// table returns the name of a table, which it defines if that is the first use.
func (p *printer) table(v *ir.Var) string {
	content := p.initialiser(v.Def)
	name := fmt.Sprintf("%s_%08x", identifier(v.Name), crc32.ChecksumIEEE([]byte(v.Type.Name+content)))
	if !p.declared[name] {
		p.declared[name] = true
		fmt.Fprintf(&p.tables, "SURI_TABLE const %s %s = %s;\n", p.typeName(v.Type), name, content)
	}
	return name
}
