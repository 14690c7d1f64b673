# Pages under each seed's folder, with their assets, as served
output: crawl-out
input: {hash_algorithm: sha256}
scope:
  mode: prefix
  depth: unlimited
  links: pages
  assets: true
  drop_params: [
    "utm_*", gclid, gbraid, wbraid, dclid, fbclid, msclkid, yclid, igshid, mc_cid, mc_eid, _ga, _gl,
    phpsessid, jsessionid, "aspsessionid*", cfid, cftoken, oscsid, zenid]
stages:
  discover: {queue: 64, timeout: 1m}
  fetch: {queue: 64, timeout: 5m, stall_timeout: 30s, retries: 3}
  render: {queue: 64, timeout: 30s}
  process: {queue: 64, timeout: 5m}
limits: {max_download: 10GB, max_page_size: 64MiB, min_free_disk: 256MB}
items_format: jsonl
files: tree
keep_previous: true
images: {fit: inside, background: white, max_pixels: 250000000}
dataset: {format: webdataset, shard_size: 10000, dedupe: none}
warc_size: 1GB
