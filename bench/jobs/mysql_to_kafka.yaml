name: mysql-to-kafka
state: ${state}
commit_every: 200ms
spouts:
  changes: {type: mysql, url: "${url}"}
bolts:
  topic: {type: kafka, input: changes, brokers: "${brokers}", topic: "${topic}"}
