package action

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEachParameterHasAFieldOfItsType(t *testing.T) {
	for _, a := range All() {
		matchFields(t, a.Name, a.Params, a.arguments)
	}
}

func matchFields(t *testing.T, path string, params []Param, args reflect.Type) {
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(args) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); !f.Anonymous {
			fields[strings.ToLower(cmp.Or(name, f.Name))] = f.Type
		}
	}
	for _, p := range params {
		if p.StandsFor != "" || p.Kind == Page || p.Name == cursor.Name || p.Name == overwrite.Name {
			continue
		}
		matchType(t, path+"."+p.Name, p, fields[strings.ToLower(p.Name)])
		delete(fields, strings.ToLower(p.Name))
	}
	for name := range fields {
		t.Errorf("%s has no parameter for the field %s", path, name)
	}
}

func matchType(t *testing.T, path string, p Param, field reflect.Type) {
	if field != nil && field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	kinds := map[Type][]reflect.Kind{
		String: {reflect.String}, Boolean: {reflect.Bool}, Integer: {reflect.Int}, Number: {reflect.Float64}, Array: {reflect.Slice}, Object: {reflect.Struct},
	}
	switch {
	case p.Kind == ElementRef && field == reflect.TypeFor[Element]():
	case field == nil || p.Kind == ElementRef || !slices.Contains(kinds[p.Type], field.Kind()):
		t.Errorf("%s is a %s, and its field is %v", path, p.Type, field)
	case p.Type == Array:
		matchType(t, path+"[]", *p.Item, field.Elem())
	case p.Type == Object:
		matchFields(t, path, p.Fields, field)
	}
}

func TestAnElementIsAUIDOrATarget(t *testing.T) {
	_, args, _ := Parse("drag", []byte(`{"from_uid":"[E4]","to_target":{"name":"Bin","nth":0}}`))
	got, err := Drag.Decode(args)
	if want := (DragArgs{From: Element{UID: "e4"}, To: Element{Name: "Bin", Nth: new(0)}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRewritingLeavesTheArgumentsAsTheyWere(t *testing.T) {
	a, args, _ := Parse("upload_file", []byte(`{"uid":"e1","filePaths":["a"]}`))
	rewritten, _ := a.Rewrite(args, func(_ Kind, s string) (string, error) { return "/" + s, nil })
	if got := [2]any{args["filePaths"].([]any)[0], rewritten["filePaths"].([]any)[0]}; got != [2]any{"a", "/a"} {
		t.Errorf("got %v", got)
	}
}
