# Pictures, listed or on pages, fitted inside 1600 px and compressed
extends: site
scope: {depth: 0, links: pictures, assets: false}
stages:
  fetch: {timeout: 2m}
files: none
images: {enabled: true, sizes: [1600]}
