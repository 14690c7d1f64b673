# Rows of URL and caption to WebDataset shards, as img2dataset does
extends: site
scope: {depth: 0, links: none, assets: false, drop_params: []}
stages:
  fetch: {timeout: 2m, stall_timeout: 10s, retries: 1}
files: none
images: {enabled: true, sizes: [256], format: jpeg, quality: 95, fit: pad, enlarge: true}
