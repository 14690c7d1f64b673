extends: scrape
follow: [a.next]
extract:
  - name: product
    each: .product
    fields:
      sku: {attr: data-sku}
      title: h2
      price: {css: .price, type: number}
    detail:
      link: a.more
      fields:
        brand: {jsonld: Product, path: brand.name}
        description: .description
        specs: {css: table.specs, type: table}
