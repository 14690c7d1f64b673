package scope

import (
	"slices"
	"strings"
)

// signsOut reports whether the words say "log out", with nothing beside it but words such as "user".
func signsOut(said []string) bool {
	phrase := strings.Join(slices.DeleteFunc(slices.Clone(said), func(word string) bool {
		switch word {
		case "special", "user", "users", "customer", "member", "account", "auth", "wp", "do", "me", "now", "se", "all":
			return true
		}
		return false
	}), "")
	switch strings.TrimPrefix(phrase, "user") {
	case "logout", "logoff", "signout", "signoff", "endsession", "sessionend", "destroysession", "sessiondestroy",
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
		"deletecomment", "trashcomment", "spamcomment", "approvecomment", "unapprovecomment",
		"löschen", "loeschen", "entfernen", "supprimer", "eliminar", "borrar", "excluir", "elimina", "verwijderen",
		"usuń", "удалить", "削除", "删除", "삭제":
		return true
	}
	return false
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
		"order", "subscription", "plugin", "theme", "project", "repository", "token", "key", "session", "cart", "list":
		return true
	}
	return false
}
