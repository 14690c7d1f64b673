package scope

import (
	"strings"
	"testing"
)

func TestUnsafeAddress(t *testing.T) {
	for want, links := range map[string]string{
		UnsafeSignOut: `/logout /auth.php?action=logout /users/sign_out /Account/LogOff /?logout /ucp.php?mode=logout&sid=1
			/index.php?title=Special:UserLogout /wiki/Special:UserLogout /logout.php /?route=account/logout /de/abmelden/
			/my-account/customer-logout/ /?task=user.logout /logout.jsf /j_spring_security_logout /sso-logout /wiki/logout
			/ajax.php?type=logout`,
		UnsafeAction: `/post.php?post=7&action=trash /posts/7/delete /blog/7/delete/ /delete.php?id=7 /?delete=7
			/?do=deleteUser
			/plugins.php?action=activate /delete-account /admin/remove_photo/7 /unsubscribe/abc /files/delete/a.pdf
			/userDelete.aspx?id=3 /blog/admin/delete /?delete_id=3 /?view=delete&id=3 /blog/my-post/delete
			/deletepost.php?id=1 /?act=delpost /?add-to-cart=7 /cart/add/7 /issues/7/close /files/a.pdf?delete=1
			/delete-old-backups?id=7 /session/end`,
		UnsafeToken: `/x.php?_wpnonce=9f2c41aa07 /confirm?token=0a1b2c3d4e /mod.php?sesskey=AbCdEf1234 /a?csrf_token=1
			/vote?id=1&auth=0a1b2c3d4e`,
		"": `/ /blog/how-to-delete-a-branch /how-to-log-out /docs/api/delete /wiki/Delete /?q=delete /?s=logout /tag/trash/
			/icons/delete.png /js/logout.js /a.pdf?token=0a1b2c3d4e /?page_token=0a1b2c3d4e /?action=history /?deleted=1
			/2026/03/cancel-culture/ /help/logout /?title=Delete /trash-collection-days /?include_trash=1
			/download/7?token=0a1b2c3d4e /delivery /delit /?status=spam&id=7 /2026/03/archive /archive /wiki/Cancel_culture`,
	} {
		for link := range strings.FieldsSeq(links) {
			got := UnsafeAddress(at(t, link))
			if got == "" && HasOneTimeToken(at(t, link)) {
				got = UnsafeToken
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", link, got, want)
			}
		}
	}
}

func TestUnsafeText(t *testing.T) {
	for _, c := range [][3]string{
		{"Log Out", "/x?7", UnsafeSignOut},
		{"Sign out (ann)", "/bye", UnsafeSignOut},
		{"Log out Ann", "/bye", UnsafeSignOut},
		{"Sign out of Acme", "/bye", UnsafeSignOut},
		{"Se déconnecter", "/bye", UnsafeSignOut},
		{"[×] Delete", "/p/7/x", UnsafeAction},
		{"Move to Trash", "/p/7/x", UnsafeAction},
		{"Delete this post", "/blog/x", UnsafeAction},
		{"Delete a branch", "/a", ""},
		{"How to log out", "/a", ""},
		{"Delete", "/wiki/Delete", ""},
		{"Trash collection days", "/a", ""},
		{"→", "/a", ""},
	} {
		if got := UnsafeText(c[0], at(t, c[1])); got != c[2] {
			t.Errorf("%q to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNamesFile(t *testing.T) {
	for link, want := range map[string]bool{
		"/a.pdf": true, "/get.php?f=a.pdf": true, "/download/7": true, "/a.tar.gz?v=1": true,
		"/blog/": false, "/a.html": false, "/v1.2": false, "/download/": false, "/about": false,
	} {
		if got := NamesFile(at(t, link)); got != want {
			t.Errorf("%s: got %v", link, got)
		}
	}
}

func TestAScriptRouteCanBeUnsafe(t *testing.T) {
	if got := UnsafeAddress(at(t, "/app/").WithRoute("#/logout")); got != UnsafeSignOut {
		t.Errorf("got %q", got)
	}
}
