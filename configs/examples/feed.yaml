# The entries of an RSS feed.
#   crawl -p feed.yaml https://blog.example/feed/
extends: scrape
scope: {links: none}
extract:
  - name: entry
    each: //item
    fields:
      title: ./title
      author: ./dc:creator
      link: {xpath: ./link, type: url}
