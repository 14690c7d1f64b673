package markdown_test

import (
	"strings"
	"testing"
)

func TestInline(t *testing.T) {
	check(t, []sample{
		{"emphasis", `<b>a </b>b <i>c <b>d</b></i> <s>e</s>`, "**a** b *c **d*** ~~e~~"},
		{"emphasis in Chinese", `<b>注意：</b>潮水<em>「很高」</em>了`, "**注意**：潮水「*很高*」了"},
		{"emphasised code", `f(<em><code>a</code></em>), <em><code>b</code></em>s`, "f(*'a'*), <em>'b'</em>s"},
		{"link in code", `<code><a href=a>f</a></code>`, "['f'](http://x/d/a)"},
		{"links as written", `<base href=/b/>Hi!<a href="i.php?/t/7/&z=a+b&amp;copy;#(f)">[a] </a>b`,
			`Hi\![\[a\]](http://x/b/i.php?/t/7/&z=a+b\&copy;#\(f\)) b`},
		{"other links", `<a href="mailto:a@b">m</a> <a href=" java&#10;script:x()">j</a> <a name=n>n</a><a href=e></a>`,
			"[m](mailto:a@b) j n"},
		{"card", `<a href=a><h2>T</h2><p>d</p></a>`, "## [T](http://x/d/a)\n\nd"},
		{"picture", `<a href=a><img src=blank data-src=i.png alt="<b>]"></a>`,
			`[![&lt;b>\]](http://x/d/i.png)](http://x/d/a)`},
		{"text stays text", "<p>&lt;script&gt; &amp;lt; *a* b_c 2<sup>31</sup>\x1b",
			`&lt;script> &amp;lt; \*a\* b_c 2<sup>31</sup>`},
		{"prices", `<p>$5<p>$5 or 6$`, "$5\n\n\\$5 or 6\\$"},
		{"ruby", `<ruby>潮<rp>（</rp><rt>しお</rt><rp>）</rp></ruby>`, "潮(しお)"},
		{"struck by a style", `<span style="text-decoration: line-through">9</span> 5`, "~~9~~ 5"},
		{"hidden words", `a<span class=d-none>b</span><span style="visibility:hidden">c</span>` +
			`<i class=material-icons>home</i><span class="hidden md:inline">d</span><div popover>e</div>`, "ad"},
		{"closed accordion", `<h3><button aria-expanded=false>Q</button></h3><div hidden>a</div>`, "### Q\n\na"},
		{"button in a sentence", `<p>Press <button>Save</button> now.<p><button>Buy</button>`, "Press Save now."},
		{"numbers that are not lines", `<p class=timeline-number>2019<p class=gutter>7`, "2019\n\n7"},
		{"frames", `<frameset><frame src=a></frameset>`, "[a](http://x/d/a)"},
	})
}

func TestListsAndTables(t *testing.T) {
	check(t, []sample{
		{"contents", `<dl><dt><a href=a>A</a><dd><dl><dt>B</dl><dt>C</dl>`, "- [A](http://x/d/a)\n  - B\n- C"},
		{"definitions", `<dl><dt>A<dd>b<dt class=sig>f(<em>*x</em>)<dd>c</dl>`, "**A**\n\nb\n\n'f(*x)'\n\nc"},
		{"numbers", `<ol start=9><li>a<li>b<ol><li>c</ol><li value=3>d</ol>`, "9. a\n10. b\n    1. c\n3. d"},
		{"reversed", `<ol reversed><li>a<li>b</ol>`, "2. a\n1. b"},
		{"list after its item", `<ul><li>a</li><ul><li>b</ul><li>c</ul>`, "- a\n  - b\n- c"},
		{"tasks", `<ul><li><input type=checkbox checked> a<li><label><input type=checkbox></label><p>b</ul>`,
			"- [x] a\n- [ ] b"},
		{"tasks without inputs", `<ul><li><button role=checkbox aria-checked=true></button>a<li data-list=unchecked>b` +
			`<li class="task-list-item checked">c<li><div class=checkbox-off></div>d</ul>`,
			"- [x] a\n- [ ] b\n- [x] c\n- [ ] d"},
		{"ticks elsewhere", `<ul><li>a <input type=checkbox checked hidden></ul><input type=checkbox disabled>b`,
			"- [x] a\n\n\\[ ] b"},
		{"icon in a cell", `<table><tr><th>a<tr><td><svg aria-label=Yes></svg></table>`, "| a |\n| --- |\n| Yes |"},
		{"deep quotation", strings.Repeat("<blockquote>", 400) + "[a", strings.Repeat("> ", 16) + `\[a`},
		{"table", `<table><caption>C</caption><tr><th>a<th>b<tr><td rowspan=2><code>x|y</code><td>1|2` +
			`<tr><td><ul><li><p>p<li>q</ul></table>`,
			"C\n\n| a | b |\n| --- | --- |\n| 'x\\|y' | 1\\|2 |\n|  | • p<br>• q |"},
		{"table without a heading", `<table><tr><th>a<td>1<tr><th>b<td>2</table>`,
			"|  |  |\n| --- | --- |\n| a | 1 |\n| b | 2 |"},
		{"layout table", `<table><tr><td><h2>a</h2><td>b</table>`, "## a\n\nb"},
		{"vast spans", `<table>` + strings.Repeat(`<tr><th colspan=999999 rowspan=999999>a`, 3), "a\n\na\n\na"},
	})
}

func TestCodeKeepsItsLines(t *testing.T) {
	const want = "'''\nif a:\n\n    b\n'''"
	check(t, []sample{
		{"plain", "<pre>\n\nif a:\n\n    b\n</pre>", want},
		{"breaks", "<pre>if a:<br><br>&nbsp;&nbsp;&nbsp;&nbsp;b<button>Copy</button></pre>", want},
		{"spans with breaks",
			"<pre><span class=line>if a:</span>\n<span class=line></span>\n<span class=line>    b</span>", want},
		{"spans without breaks",
			"<pre><span class=line>if a:</span><span class=line></span><span class=line>    b</span>", want},
		{"divs", "<pre><div><div>if a:</div></div>\n<div><br></div>\n<div>    b\n</div></pre>", want},
		{"numbers in lines", "<pre><span class=line><span class=ln>1</span>if a:\n</span><span class=linenos>2 </span>\n" +
			`<span style="user-select:none">3</span>    b<span class=copy-btn>Copy</span></pre>`, want},
		{"numbers in a column", "<table><tr><td><pre>1\n2\n3</pre><td><div><pre>if a:\n\n    b</pre></div></table>", want},
		{"a row for each line", "<table><tr><td class=blob-num><td class=blob-code>if a:<tr><td class=blob-num>" +
			"<td class=blob-code>\n<tr><td class=blob-num><td class=blob-code>    b</table>", want},
		{"numbers beside", "<div><pre>if a:\n\n    b</pre><div class=line-numbers-wrapper>1<br>2<br>3</div></div>", want},
		{"numbers in a block before", "<pre class=a>1\n2\n3</pre><pre>if a:\n\n    b</pre>", want},
		{"table inside", "<pre><table><tr><td><pre>1\n2</pre><td><pre>if a:\n\n    b</pre></table></pre>", want},
		{"lines without pre", "<div class=fragment><div class=line>if a:</div>\n<div class=line></div>" +
			"<div class=line>    b</div></div>", want},
		{"copy link", "<span role=button>Copy code</span><pre><a class=copy-link>Kopieren</a>if a:\n\n    b</pre>", want},
		{"lines of any name", "<pre><span class=Code_line__x>if a:</span><span class=Code_line__x></span>" +
			"<span class=Code_line__x>    b</span></pre>", want},
		{"unnamed numbers", "<div>1<br>2<br>3</div><pre>if a:\n\n    b<ul class=pre-numbering><li>1<li>2</ul></pre>", want},
		{"unspoken numbers", "<pre><span aria-hidden=true>1</span>if a:\n\n    b</pre>", want},
		{"editor", "<div class=CodeMirror-code><div><div class=CodeMirror-gutter-wrapper>1</div><pre>if a:</pre></div>" +
			"<div><pre></pre></div><div><pre>    b</pre></div></div>", want},
		{"header inside", "<pre><div>python<button>Copy</button></div>" +
			"<div><code class=hljs>if a:\n\n    b</code></pre>", want},
		{"header above", "<div><span class=language>py</span><span>复制</span></div><pre>if a:\n\n    b</pre>", want},
		{"only a style", `<div class="font-mono whitespace-pre">if a:` + "\n\n    b</div>", want},
		{"code with a tooltip", "<pre>if <span class=tooltip>a<span class=tooltiptext>int</span></span>:\n\n    b", want},
		{"without pre", "<code class=hljs>if a:\n\n    b</code>", want},
		{"language", "<div class=highlight-python3><div><pre>a &lt; b</pre></div></div>", "'''python3\na < b\n'''"},
		{"fence", "<pre>```</pre>", "''''\n'''\n''''"},
		{"in a list", "<ul><li>a<pre><code class=language-go>b\n\n- c</code></pre></ul>",
			"- a\n\n  '''go\n  b\n\n  - c\n  '''"},
		{"in a quotation", "<blockquote><pre>a\n\n &lt;b></pre></blockquote>", "> '''\n> a\n>\n>  <b>\n> '''"},
		{"in a cell", "<table><tr><th>h<tr><td><pre>a\n  b</pre></table>", "| h |\n| --- |\n| 'a'<br>'  b' |"},
		{"numbers that are output", "<div><pre>a</pre></div><div><pre>1\n2</pre></div><pre>b</pre>",
			"'''\na\n'''\n\n'''\n1\n2\n'''\n\n'''\nb\n'''"},
		{"numbers that are code", "<pre class=line-numbers>1\n2</pre>", "'''\n1\n2\n'''"},
	})
}

func TestFormulas(t *testing.T) {
	const (
		mathJax    = `<script src=/mathjax/tex.js></script>`
		annotation = `<math><semantics><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></semantics></math>`
	)
	check(t, []sample{
		{"TeX in text", mathJax + `a \(x_1 * y\) b \[\frac12\] <code>\(c\)</code>`,
			"a $x_1 * y$ b\n\n$$\\frac12$$\n\n'\\(c\\)'"},
		{"environment", mathJax + "\\begin{align}a % why\n&amp;= b\\end{align}", `$$\begin{align}a &= b\end{align}$$`},
		{"dollars by request", `<script>MathJax={tex:{inlineMath:[['$','$']]}}</script>$a_1$`, "$a_1$"},
		{"no typesetter", `\(a\)`, `\\(a\\)`},
		{"clearly TeX", `\(\alpha_1\), $x^{2}$, $A_1/$B`, `$\alpha_1$, $x^{2}$, \$A_1/\$B`},
		{"dollars beside prices", mathJax + `$5 and $x_1$`, `\$5 and $x_1$`},
		{"other marks", `<math-renderer>$a$</math-renderer><span data-tex=b></span> <img class=ql-formula src=c alt=c_1>`,
			"$a$ $b$ $c_1$"},
		{"numbered", `<div class=math><span class=eqno>(1)</span>\[a*b\]</div>`, "(1)\n\n$$a*b$$"},
		{"prefixed MathML", `<mml:math><mml:mfrac><mml:mn>1</mml:mn><mml:mn>2</mml:mn>`, `$\frac{1}{2}$`},
		{"content MathML", `<math><apply><divide/><cn>1</cn><apply><plus/><ci>x</ci><cn>2</cn>`, `$\frac{1}{(x+2)}$`},
		{"MathML in an attribute", `<span class=MathJax data-mathml="<math><menclose notation=radical><mn>2">2</span>`,
			`$\sqrt{2}$`},
		{"marked", `<span class=arithmatex>\(a_1\)</span> <span class="math inline">b^2</span>`, "$a_1$ $b^2$"},
		{"KaTeX", `<span class=katex-display><span class=katex>` + annotation + `<span class=katex-html>x1`, "$$x_1$$"},
		{"MathJax 2", `<span class=MathJax_Preview>x</span><span class=MathJax>x1</span><script type=math/tex>x_1</script>`,
			"$x_1$"},
		{"MathJax 3", `<mjx-container><svg></svg><mjx-assistive-mml><math><msub><mi>x</mi><mn>1</mn></msub></math>`,
			"$x_{1}$"},
		{"lines", mathJax + `<p>$$a \\<br>b$$<br>c`, "$$a \\\\ b$$\n\nc"},
		{"only KaTeX's drawing", `<span class=katex><span class=mfrac><span class=vlist><span>2</span><span></span>` +
			`<span>x<span class=msupsub><span class=vlist><span>3`, `$\frac{x^{3}}{2}$`},
		{"only MathJax's HTML", `<mjx-container><mjx-frac><mjx-num><mjx-c class=mjx-c31></mjx-c></mjx-num><mjx-dbox>` +
			`<mjx-c class="mjx-c1D465 TEX-I">`, `$\frac{1}{x}$`},
		{"only MathJax's SVG", `<mjx-container><svg><g data-mml-node=mfrac><g data-mml-node=mn><use data-c=31 /></g>` +
			`<g data-mml-node=mi><use data-c=1D465 /></g><rect/>`, `$\frac{1}{x}$`},
		{"MediaWiki",
			`<span class=mwe-math-element><span style="display: none"><math alttext="{\displaystyle x_1}"></math>` +
				`</span><img src=x.svg alt=x></span>`, "$x_1$"},
		{"MathML", `<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>sin</mi><mroot><mi>x</mi><mn>3</mn></mroot>` +
			`<mover><mi>v</mi><mo>→</mo></mover><mfenced><mi>a</mi><mi>b</mi></mfenced></math>`,
			`$\frac{1}{2}\operatorname{sin}\sqrt[3]{x}\vec{v}(a,b)$`},
		{"matrix", `<math display=block><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn>`,
			`$$\begin{matrix}1 & 2 \\ 3\end{matrix}$$`},
		{"no live HTML", `<p><script type=math/tex><img src=x> [a](b)</script>`, "$< img src=x> [a] (b)$"},
	})
}

func TestTabsKeepTheirLabels(t *testing.T) {
	const want = "**A**\n\none\n\n**B**\n\ntwo"
	check(t, []sample{
		{"roles", `<div role=tablist><button role=tab>A</button><button role=tab>B</button></div>` +
			`<div role=tabpanel>one</div><div role=tabpanel hidden>two</div>`, want},
		{"panels in a box", `<ul role=tablist><li role=tab>A<li role=tab>B</ul>` +
			`<div><div role=tabpanel>one</div><div role=tabpanel style="display:none">two</div></div>`, want},
		{"buttons", `<div class=tab-bar><button>A</button><button>B</button></div>` +
			`<div class=tab-pane>one</div><div class=tab-pane hidden>two</div>`, want},
		{"links to panels", `<div id=tabs><ul><li><a href=#a>A</a><li><a href=#b>B</a></ul><div id=a>one</div>` +
			`<div id=b hidden>two</div></div>`, want},
		{"panels in another order", `<div role=tablist><b role=tab aria-controls=b>B</b><b role=tab aria-controls=a>A</b>` +
			`</div><div role=tabpanel id=a>one</div><div role=tabpanel id=b>two</div>`, want},
		{"plain list", `<ul class=tabs><li>A<li>B</ul><div class=tab-content>one</div>` +
			`<div class=tab-content hidden>two`, want},
		{"labels in attributes", `<div class=tab data-title=A>one</div><div class=tab data-title=B hidden>two</div>`, want},
		{"one panel", `<div role=tablist><b role=tab>A</b><b role=tab aria-selected=true>B</b></div><p role=tabpanel>two`,
			"**B**\n\ntwo"},
		{"radio buttons", `<input type=radio><div class=tabbed-labels><label>A</label><label>B</label></div>` +
			`<div><div>one</div><div>two</div></div>`, want},
	})
}
