# Save nothing; list broken links with the pages that hold them
extends: site
scope: {outside: true, ignore_nofollow: true}
files: none
