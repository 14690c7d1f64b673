# Reviews from a GraphQL API. The query is sent again with each answer's cursor.
#   crawl -p graphql.yaml
extends: scrape
requests:
  - url: https://shop.example/graphql
    json:
      query: "query($after: String) { reviews(after: $after) { nodes { id stars } pageInfo { endCursor } } }"
      variables: {after: null}
paginate:
  - {next: $.data.reviews.pageInfo.endCursor, set: variables.after}
extract:
  - name: review
    each: $.data.reviews.nodes[*]
    fields: {id: $.id, stars: $.stars}
