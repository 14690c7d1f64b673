version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, lll, misspell, modernize, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: {line-length: 120, tab-width: 1}
    nolintlint: {require-explanation: true, require-specific: true}
    depguard:
      # Imports point one way: cmd → crawler → fetch, pipeline, storage, configs.
      rules:
        crawler:
          files: ["**/crawler/**"]
          deny:
            - {pkg: example.com/crawl/cmd, desc: the library does not know the command}
        # Below the crawler, all may use fetch/weburl. Beyond that, fetch uses the generic
        # pipeline and the HTML tokenizer, and configs the rules of pipeline/extract.
        fetch:
          files: ["**/fetch/**", "!$test"]
          list-mode: lax
          allow: [example.com/crawl/fetch, example.com/crawl/pipeline$, example.com/crawl/pipeline/scheduler$, example.com/crawl/pipeline/markup$]
          deny:
            - {pkg: example.com/crawl, desc: "fetch knows no profile, process step or storage"}
        pipeline:
          files: ["**/pipeline/**", "!$test"]
          list-mode: lax
          allow: [example.com/crawl/pipeline, example.com/crawl/fetch/weburl]
          deny:
            - {pkg: example.com/crawl, desc: "a process step knows no profile, network or storage"}
        storage:
          files: ["**/storage/**", "!$test"]
          list-mode: lax
          allow: [example.com/crawl/storage, example.com/crawl/fetch/weburl, example.com/crawl/fetch/inuse]
          deny:
            - {pkg: example.com/crawl, desc: "storage knows no profile, network or process step"}
        configs:
          files: ["**/configs/**", "!$test"]
          list-mode: lax
          allow: [example.com/crawl/pipeline/extract$, example.com/crawl/fetch/weburl]
          deny:
            - {pkg: example.com/crawl, desc: a profile only describes a job}
        weburl:
          files: ["**/fetch/weburl/**", "!$test"]
          list-mode: lax
          allow: [example.com/crawl/fetch/weburl]
          deny:
            - {pkg: example.com/crawl, desc: every package may use weburl and so it uses none}
        generic-pipeline:
          files: ["**/pipeline/*.go", "**/pipeline/scheduler/**"]
          list-mode: lax
          allow: [example.com/crawl/pipeline$, example.com/crawl/pipeline/scheduler$]
          deny:
            - {pkg: net/http, desc: the pipeline and its scheduler know nothing of HTTP}
            - {pkg: example.com/crawl, desc: the pipeline and its scheduler are useful alone}
formatters:
  enable: [gofmt]
