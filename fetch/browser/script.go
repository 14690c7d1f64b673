package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var (
	//go:embed scripts/timers.js
	timersScript string
	//go:embed scripts/tree.js
	treeScript string
	//go:embed scripts/capture.js
	captureScript string
	//go:embed scripts/rows.js
	rowsScript string
	//go:embed scripts/ready.js
	readyScript string
	//go:embed scripts/actions.js
	actionsScript string
)

// pageScript returns the script that runs in every page before the page's own. Its files share one scope, and the
// functions that [callScript] may call are listed here.
func pageScript() string {
	const exports = `Object.defineProperty(window, "__crawl", {
		value: { settle, stop, capture, has, scrollToEnd, clickNext, loadPictures, fillIn },
	});`
	parts := []string{timersScript, treeScript, captureScript, rowsScript, readyScript, actionsScript, exports}
	return "if (window === top) (() => {\n'use strict';\n" + strings.Join(parts, "\n") + "\n})();"
}

// scriptError is an exception in a function of the page script.
type scriptError struct{ description string }

func (e *scriptError) Error() string { return "in the page: " + e.description }

// callScript calls a function of the page script, and waits for its result. The arguments are passed as JSON.
func callScript[T any](ctx context.Context, t *tab, function string, args ...any) (result T, err error) {
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return result, err
	}
	answer, err := cdp.Call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression:    fmt.Sprintf("__crawl.%s(...%s)", function, list),
		ReturnByValue: new(true),
		AwaitPromise:  new(true),
	})
	if err != nil {
		return result, err
	}
	if details := answer.ExceptionDetails; details != nil {
		description := details.Text
		if details.Exception != nil {
			description, _, _ = strings.Cut(details.Exception.Description, "\n")
		}
		return result, &scriptError{description}
	}
	err = jsonv2.Unmarshal(answer.Result.Value, &result, chromedp.DefaultUnmarshalOptions)
	return result, err
}
