package callbacks

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"reflect"

	"github.com/gocolly/colly/v2"

	"example.com/crawl/storage/frontier"
)

// carried is what a visit stores as its request's data. It follows the request through redirects.
type carried struct {
	ID uint64 `json:"colly_id"`
	// Set is the number of the callbacks that take the response.
	Set int `json:"set,omitempty"`
	// Depth is Colly's, which counts from 1.
	Depth int `json:"depth"`
	// Context holds the values of Ctx, as a gob.
	Context []byte `json:"ctx,omitempty"`
}

// requestID is the hash by which Colly knows a request, so that HasVisited can be answered.
func requestID(url string, body []byte) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(url))
	hash.Write(body)
	return hash.Sum64()
}

// carriedBy returns what a request carries. One that no callback made, such as a seed, goes to the first set.
func carriedBy(url string, request frontier.Request, depth int) carried {
	var c carried
	if json.Unmarshal(request.Data, &c) != nil || c.ID == 0 {
		return carried{ID: requestID(url, request.Body), Depth: depth + 1}
	}
	return c
}

// encodeContext stores the values of ctx with their types. It returns nil if there are none.
func encodeContext(ctx *colly.Context) (_ []byte, err error) {
	values := map[string]any{}
	ctx.ForEach(func(key string, value any) any {
		values[key] = value
		return nil
	})
	if len(values) == 0 {
		return nil, nil
	}
	defer func() {
		if clash := recover(); clash != nil { // how gob refuses a type that is registered in another form
			err = fmt.Errorf("%v", clash)
		}
	}()
	for key, value := range values {
		if value == nil {
			continue
		}
		if name := hiddenField(reflect.TypeOf(value), map[reflect.Type]bool{}); name != "" {
			return nil, fmt.Errorf("%q has the unexported field %s", key, name)
		}
		gob.Register(value)
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(values)
	return encoded.Bytes(), err
}

// hiddenField names a field in t that gob would leave out in silence, if there is one.
func hiddenField(t reflect.Type, seen map[reflect.Type]bool) string {
	encodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[gob.GobEncoder]()) ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
	if seen[t] || encodesItself {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return hiddenField(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				return field.Name
			}
			if name := hiddenField(field.Type, seen); name != "" {
				return name
			}
		}
	}
	return ""
}

func decodeContext(encoded []byte) (*colly.Context, error) {
	ctx := colly.NewContext()
	if len(encoded) == 0 {
		return ctx, nil
	}
	var values map[string]any
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&values); err != nil {
		return nil, fmt.Errorf("reading the stored Ctx (call gob.Register for your own types before the job starts): %w", err)
	}
	for key, value := range values {
		ctx.Put(key, value)
	}
	return ctx, nil
}
