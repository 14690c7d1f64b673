package number

import (
	"errors"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text, decimal, want string
		err                 error
	}{
		{text: "£51.77", want: "51.77"},
		{text: "1.234,56 €", want: "1234.56"},
		{text: "$1,234.50", want: "1234.50"},
		{text: "1\u202f234,567\u00a0€", want: "1234.567"},
		{text: "CHF 1’234.50", want: "1234.50"},
		{text: "₹1,23,456.00", want: "123456.00"},
		{text: "1.234.567", want: "1234567"},
		{text: "12,- kr", want: "12"},
		{text: "$.99", want: "0.99"},
		{text: "Rs.499", want: "499"},
		{text: "0.125", want: "0.125"},
		{text: "1234.567", want: "1234.567"},
		{text: "007", want: "7"},
		{text: "−5 °C", want: "-5"},
		{text: "-R$ 5,10", want: "-5.10"},
		{text: "$-5", want: "-5"},
		{text: "SKU-5", want: "5"},
		{text: "Price - $5", want: "5"},
		{text: "In stock (22 available).", want: "22"},
		{text: "５００円", want: "500"},
		{text: "5 kg", want: "5"},
		{text: "12345678901234567890", want: "12345678901234567890"},
		{text: "1.234", decimal: ",", want: "1234"},
		{text: "1.234", decimal: ".", want: "1.234"},
		{text: "1.234", err: ErrAmbiguous},
		{text: "$12,500", err: ErrAmbiguous},
		{text: "12.50", decimal: ",", err: ErrMarks},
		{text: "1,234.50", decimal: ",", err: ErrMarks},
		{text: "01.02.2024", err: ErrMarks},
		{text: "was 10, now 8", err: ErrSeveral},
		{text: "10-20", err: ErrSeveral},
		{text: "1.2k views", err: ErrScaled},
		{text: "1.2 Million", err: ErrScaled},
		{text: "3 MILLIONS", err: ErrScaled},
		{text: "2,5 Millionen", err: ErrScaled},
		{text: "₹5 lakh", err: ErrScaled},
		{text: "2 Cr", err: ErrScaled},
		{text: "4 млн руб.", err: ErrScaled},
		{text: "$5m", err: ErrScaled},
		{text: "$1.5B", err: ErrScaled},
		{text: "£3bn", err: ErrScaled},
		{text: "2 dozen", err: ErrScaled},
		{text: "3亿", err: ErrScaled},
		{text: "5만원", err: ErrScaled},
		{text: "12 mil", err: ErrScaled},
		{text: "a 3-billion deal", err: ErrScaled},
		{text: "7 Tsd.", err: ErrScaled},
		{text: "2 trillion", err: ErrScaled},
		{text: "5 m", want: "5"},
		{text: "5 mm", want: "5"},
		{text: "5 MB", want: "5"},
		{text: "5 miles", want: "5"},
		{text: "5 millimetres", want: "5"},
		{text: "5 Milliliter", want: "5"},
		{text: "5千克", want: "5"},
		{text: "5 kr", want: "5"},
		{text: "Sold out", err: ErrNone},
	} {
		if got, err := Parse(c.text, c.decimal); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("Parse(%q, %q) = %q, %v; want %q, %v", c.text, c.decimal, got, err, c.want, c.err)
		}
	}
}
