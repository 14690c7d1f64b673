# One row for each product, from its list entry and its own page, with its pictures.
#   crawl -p shop.yaml 'https://shop.example/list?page={1..40}'
# Add --size 800 to resize the pictures.
extends: scrape
scope: {depth: 0}
extract:
  - name: product
    each: .product
    key: sku
    fields:
      sku: {attr: data-sku, required: true}
      price: {css: .price, type: number}
    detail:
      link: a.more
      fields:
        brand: {jsonld: Product, path: brand.name}
        stock: {css: "#__NEXT_DATA__", path: props.stock}
        specs: {css: table.specs, type: table}
        photos: {css: .gallery img, type: url, list: true, download: "{sku}-{n}"}
