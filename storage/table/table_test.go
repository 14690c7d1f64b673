package table

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStoredForm(t *testing.T) {
	row := Columns{
		{Name: "url", Kind: String, Role: URL, Text: "u"},
		{Name: "empty", Kind: String},
		{Name: "n", Kind: Int32, Null: true},
	}
	stored, err := json.Marshal(row)
	if want := `[["url","su","u"],["empty","s",""],["n","i"]]`; string(stored) != want {
		t.Fatalf("got %s, %v; want %s", stored, err, want)
	}
	var back Columns
	if err := json.Unmarshal(stored, &back); err != nil || !cmp.Equal(row, back) {
		t.Errorf("got %v, %v", back, err)
	}
	if err := json.Unmarshal([]byte(`[["a"]]`), &back); err == nil {
		t.Error("a cell without a kind was accepted")
	}
}

func TestInfer(t *testing.T) {
	for want, texts := range map[Kind][]string{
		Unknown: {""},
		Bool:    {"TRUE", "false"},
		Int64:   {"0", "-12"},
		Float64: {"1.50", "-0.5", "1e-05"},
		String:  {"007", "+49", "12E3", "1,5", "1.2.3", "-", "2020-01-02", "NaN", "1e+999", "12345678901234567890"},
	} {
		for _, text := range texts {
			if c := Infer("c", text); c.Kind != want || c.Text != text {
				t.Errorf("%q: got %v, want kind %s", text, c, want)
			}
		}
	}
}

func TestWiden(t *testing.T) {
	for _, c := range [][3]Kind{{Unknown, Date, Date}, {Int32, Int64, Int64}, {Int64, Float32, Float64}, {Bool, Int64,
		String}} {
		if a, b := c[0].Widen(c[1]), c[1].Widen(c[0]); a != c[2] || b != c[2] {
			t.Errorf("%v: got %s and %s", c, a, b)
		}
	}
}
