package frontier

// merge applies to e a link that found it again, and reports whether e changed.
func (c *change) merge(e *Entry, link *Link, newRow bool) bool {
	before := *e
	if newRow {
		e.rowCount++
		c.job.Complete = false
	}
	if link.State != Pending {
		switch stale := e.Pass < c.job.Pass; {
		case e.State == Unfollowed && (stale || link.Depth < e.Depth):
			e.Reach, e.Parent, e.Pass = link.Reach, link.Parent, c.job.Pass
		case link.State == Failed && e.Host == "" && (e.State != Failed || e.Result.Reason != link.Reason):
			e.State, e.Reach = Failed, link.Reach // a bad line that has come back, or has moved
			c.job.Complete = false
		case stale && link.State == Unfollowed && !e.State.Open():
			e.State = Skipped // and still stale, in case another link wants it
		default:
			return newRow
		}
		e.Result.Cause, e.Result.Reason = link.Cause, link.Reason
		c.leave(&before)
		c.enter(e)
		return true
	}

	// The first link that wants a URL in a pass replaces the reach that earlier passes gave it.
	first := e.State == Unfollowed || e.Pass < c.job.Pass && !e.State.Open()
	if first {
		e.Reach, e.Parent, e.Hops, e.Request = link.Reach, link.Parent, link.Hops, link.Request
		e.Referrer = link.Referrer
	} else {
		if link.Depth < e.Depth || link.Parent == 0 && link.Roles.Has(Seed) {
			e.Parent, e.Hops, e.Request = link.Parent, link.Hops, link.Request
			e.Referrer = link.Referrer
		}
		if e.Roles.Has(Page) && link.Roles.Has(Page) && e.Root != link.Root {
			c.job.LinkRecipe = "" // its scope may now come from a page other than its parent
		}
		e.Reach = e.Widen(link.Reach)
		c.checkRoles(e)
	}
	if e.Reach != before.Reach {
		c.stopCarrying()
	}
	if link.Options != nil {
		e.Options = *link.Options
	}
	e.Pass = c.job.Pass
	if !first && e.Reach == before.Reach && e.Pass == before.Pass && e.Parent == before.Parent && !wantsMore(&before, e) {
		return false
	}

	e.version++
	if first || !e.State.Open() && c.reopens(&before, e) {
		e.Requeue()
	}
	if first && before.Pass == c.job.Pass-1 {
		e.Fetch = c.firstFetchState(before.State)
	}
	if e.State == Taken && e.Priority > before.Priority {
		c.update.Raised = append(c.update.Raised, *e)
	}
	c.leave(&before)
	c.enter(e)
	return true
}

// wantsMore reports whether the inputs now ask something of a URL that they did not before.
func wantsMore(before, now *Entry) bool {
	return now.rowCount != before.rowCount || encode(&now.Options) != encode(&before.Options)
}

// reopens reports whether an entry that has ended, and was handled as it stood
// before, has more to do as it stands now.
func (c *change) reopens(before, now *Entry) bool {
	gained := now.Roles &^ before.Roles
	switch {
	case now.State == Failed:
		return wantsMore(before, now)
	case now.State == Skipped:
		return gained.Has(Seed|Page|Asset|Detail) || now.Options.ETag != before.Options.ETag
	case wantsMore(before, now), before.Roles == Outside && gained != 0:
		return true
	case gained.Has(Detail) && (now.State == Redirected || !before.Roles.Has(Page)),
		gained.Has(Page) && before.Roles.Has(Detail):
		return true
	case !now.Result.HasLinks:
		return false
	}
	return gained.Has(Seed|Page|Feed) ||
		gained.Has(Asset) && (now.State == Redirected || !before.Roles.Has(Page)) ||
		now.Root < before.Root ||
		now.Depth < before.Depth && c.job.DepthLimited
}
