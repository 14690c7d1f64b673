extends: scrape
paginate: [{next: $.next}]
extract:
  - name: review
    each: $.data[*]
    key: id
    fields: {id: $.id, title: $.title, stars: $.stars, author: $.user.name, tags: $.tags}
