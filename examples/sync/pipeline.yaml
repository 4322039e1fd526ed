# `forage serve` keeps the follower running. Each night's report first waits until it has caught up.
name: shop
schedule: "0 2 * * *"

connections:
  shop: {url: "mysql://reader@${MYSQL_HOST}/shop", password: "${MYSQL_PASSWORD}"}

steps:
  live:
    sync: {from: shop, to: ods, keep: history, follow: true, commit_every: 5s}
  sales:
    depends: [live]
    sql: |
      CREATE TABLE IF NOT EXISTS sales (product STRING, total DECIMAL(20,2));
      INSERT OVERWRITE TABLE sales SELECT product, sum(price) FROM ods.items GROUP BY product
