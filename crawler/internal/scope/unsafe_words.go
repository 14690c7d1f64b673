package scope

import (
	"slices"
	"strings"
	"unicode"
)

// signsOut reports whether the words say "log out", with nothing beside it but words such as "user".
func signsOut(said []string) bool {
	phrase := strings.Join(slices.DeleteFunc(slices.Clone(said), func(word string) bool {
		switch word {
		case "special", "user", "users", "customer", "member", "account", "auth", "wp", "do", "me", "now", "se", "all",
			"sso", "saml", "oidc", "app", "admin", "ajax", "j", "spring", "security":
			return true
		}
		return false
	}), "")
	switch strings.TrimPrefix(phrase, "user") {
	case "logout", "logoff", "signout", "signoff", "endsession", "sessionend", "destroysession", "sessiondestroy",
		"disconnect",
		"abmelden", "ausloggen", "déconnexion", "deconnexion", "déconnecter", "cerrarsesión", "cerrarsesion", "salir",
		"sair", "esci", "disconnetti", "uitloggen", "afmelden", "loggaut", "loggut", "logud", "wyloguj", "wylogujsię",
		"odhlásit", "çıkış", "выйти", "выход", "ログアウト", "로그아웃", "退出", "退出登录", "登出", "注销":
		return true
	}
	return false
}

// isAction reports whether a word is a verb that changes something on a site.
func isAction(word string) bool {
	switch word {
	case "delete", "del", "remove", "destroy", "erase", "purge", "trash", "untrash", "wipe",
		"activate", "deactivate", "enable", "disable", "uninstall", "suspend", "revoke", "reset", "cancel",
		"approve", "unapprove", "reject", "spam", "unspam", "ban", "unban", "unpublish", "rollback", "revert", "undelete",
		"unsubscribe", "unfollow", "unwatch", "upvote", "downvote", "impersonate", "markread", "markpatrolled",
		"löschen", "loeschen", "entfernen", "supprimer", "eliminar", "borrar", "excluir", "elimina", "verwijderen",
		"usuń", "удалить", "削除", "删除", "삭제":
		return true
	}
	return joinsActionAndObject(word)
}

// isActionPhrase reports whether the words are a command with its object, such as "delete my account".
func isActionPhrase(said []string) bool {
	switch strings.Join(said, " ") {
	case "move to trash", "move to bin", "empty trash", "empty cart", "clear cart", "add to cart", "add to basket",
		"close account", "close my account", "mark as read", "mark all as read", "mark all read", "mark as spam":
		return true
	}
	isOther := func(word string) bool { return !isObject(word) }
	return len(said) > 1 && isAction(said[0]) && !slices.ContainsFunc(said[1:], isOther)
}

// isObject reports whether a word can follow the verb on a button.
func isObject(word string) bool {
	if word == "this" || isNumber(word) {
		return true
	}
	switch strings.TrimSuffix(word, "s") {
	case "my", "all", "it", "me", "now", "permanently", "forever", "selected", "from", "account", "user",
		"profile", "member", "post", "page", "comment", "message", "item", "entry", "record", "file", "photo", "image",
		"order", "subscription", "plugin", "theme", "project", "repository", "token", "key", "session", "cart", "list",
		"wishlist", "basket":
		return true
	}
	return false
}

// namesCommand reports whether the words of a path's segment, given something to act on, are a short command.
func namesCommand(said []string) bool {
	const longest = 3
	return len(said) == 2 && isAction(said[1]) || len(said) <= longest && isAction(said[0])
}

// actsOnID reports whether the words are a verb that is a command only after an id, as in /issues/7/close.
func actsOnID(said []string) bool {
	switch strings.Join(said, " ") {
	case "toggle", "close", "reopen", "lock", "unlock", "like", "unlike", "vote", "follow", "subscribe", "block",
		"unblock", "publish", "restore", "accept", "decline", "leave", "hide", "archive", "unarchive":
		return true
	}
	return false
}

// isCommandPair reports whether a folder and the words after it are a command together, as in /cache/clear.
func isCommandPair(folder string, said []string) bool {
	switch folder + " " + strings.Join(said, " ") {
	case "session end", "account close", "cache clear", "cache flush", "cart add", "cart clear", "cart empty",
		"saml slo", "saml2 slo", "saml sls":
		return true
	}
	return false
}

// joinsActionAndObject reports whether a word is a command written without a space, such as "deletepost".
func joinsActionAndObject(word string) bool {
	for _, verb := range [...]string{"delete", "del", "remove", "trash", "spam", "approve", "unapprove", "cancel"} {
		if object, ok := strings.CutPrefix(word, verb); ok && len(object) > 2 && isObject(object) {
			return true
		}
	}
	return false
}

// words splits text into words in lower case, also between the humps of "deleteUser".
func words(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
