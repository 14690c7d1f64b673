# Your orders, from behind a login form, as a workbook.
#   PASSWORD=... crawl -p login.yaml
extends: scrape
items_format: xlsx
login:
  url: https://shop.example/login
  fields: {user: ann, password: "${PASSWORD}"}
  expect: .account
seeds: [https://shop.example/orders]
follow: [a.next]
extract:
  - name: order
    each: .order
    fields:
      number: h2
      total: {css: .total, type: number}
