# Every post of a WordPress site, from its JSON API, as Parquet. The Link header leads from page to page.
#   crawl -p json-api.yaml 'https://blog.example/wp-json/wp/v2/posts?per_page=100'
extends: scrape
items_format: parquet
extract:
  - name: post
    each: $[*]
    key: id
    fields:
      id: $.id
      date: $.date
      title: $.title.rendered
      tags: $.tags
