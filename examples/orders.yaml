# Every change to the tables of the database `shop`, into the lake and into a Kafka topic for each table.
#   outfall run examples/orders.yaml --set dest=./lake
name: orders
spouts:
  changes: {type: mysql, url: "${env:MYSQL_URL}", tables: [shop.*]}
bolts:
  lake: {type: files, input: changes, url: "${dest}", partition: "{database}/{table}/dt=%Y-%m-%d"}
  topic: {type: kafka, input: changes, brokers: "${env:KAFKA_BROKERS}", topic: "changes.{table}"}
