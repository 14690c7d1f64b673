package number

import (
	"slices"
	"strings"
	"unicode"
)

// Words that multiply the number before them, in lower case.
//
//nolint:misspell // they are not all English
const (
	multiplierWords = `k bn mn mln mld mlrd mio mrd mia tn trn tsd tys mil mill bil md mds mdr mkr tkr cr lac lacs
		dozen dozens hundred hundreds mille mila bin rb ribu jt juta nghìn ngàn triệu tỷ ezer millió
		тыс тис млн млрд трлн ألف آلاف مليون مليار हज़ार हजार लाख करोड़`
	// multiplierStems begin such words in several languages and grammatical forms.
	multiplierStems = `thousand million billion trillion milliard billiard milion miliard miliar miljoen miljon miljard
		millón millon billón billon milhão milhõ bilhão bilhõ milyon milyar millier tausend duizend tusen tysi tisíc
		dutzend douzaine lakh crore тысяч миллион миллиард мільйон мільярд
		百 千 万 萬 億 亿 兆 백 천 만 억 พัน หมื่น แสน ล้าน`
	// unitStems begin units that start like a multiplier.
	unitStems = `千克 千米 千瓦 千卡 百分`
)

// hasMultiplier reports whether the text round a number's digits multiplies it, as in "1.2k" and "3 Millionen".
func hasMultiplier(before, after string) bool {
	word := strings.TrimLeft(after, " -")
	if end := strings.IndexFunc(word, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) }); end >= 0 {
		word = word[:end]
	}
	switch word {
	case "":
		return false
	case "M", "MM":
		return true
	case "m", "mm", "b", "B", "T", "L":
		// These are units too. They multiply an amount of money, and "B" a number that it touches.
		isMoney := strings.ContainsFunc(before+after, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
		return isMoney || strings.HasPrefix(after, "B")
	}
	word = strings.ToLower(word)
	starts := func(stem string) bool { return strings.HasPrefix(word, stem) }
	return slices.Contains(strings.Fields(multiplierWords), word) ||
		slices.ContainsFunc(strings.Fields(multiplierStems), starts) &&
			!slices.ContainsFunc(strings.Fields(unitStems), starts)
}
