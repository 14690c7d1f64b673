package mdsite

import (
	"strings"

	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// planMoves returns the pages whose files must leave markdown/, and those whose files must then get a name there. The
// pages are sorted best first. The plan follows from where the files are now, so it also completes an earlier one.
//
// Several pages can want one name, as /a and /a.html do, and the first to arrive has taken it. The best of them gets it
// if it is free once the copies have left. Until the job has been complete once, the best also takes it from a worse
// page, so that the names do not depend on the order of arrival.
func planMoves(pages []*page, job frontier.Job) (toSetAside, toPlace []*page) {
	namesAreFinal := job.Round > 1 || job.RoundEnded
	holders := map[string]*page{} // by name in lower case, since some file systems ignore case
	for _, p := range pages {
		switch {
		case p.isSetAside():
		case p.original != nil:
			toSetAside = append(toSetAside, p)
		default:
			holders[strings.ToLower(p.path)] = p
		}
	}
	displaced := map[*page]bool{}
	for _, p := range pages {
		if p.original != nil {
			continue
		}
		name := p.plainName()
		needsName := p.isSetAside() || displaced[p]
		hasSuffix := p.path != name && files.IsVariant(p.path, name)
		if !needsName && !hasSuffix {
			continue
		}
		holder := holders[strings.ToLower(name)]
		if holder != nil && !namesAreFinal && bestFirst(p, holder) < 0 {
			toSetAside = append(toSetAside, holder)
			displaced[holder] = true
			holder = nil
		}
		if holder == nil {
			holders[strings.ToLower(name)] = p
		}
		if holder == nil || needsName {
			toPlace = append(toPlace, p)
		}
	}
	return toSetAside, toPlace
}
