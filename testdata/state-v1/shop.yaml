extends: scrape
extract:
  - name: product
    each: .product
    fields: {title: h2, price: {css: span, type: number}}
