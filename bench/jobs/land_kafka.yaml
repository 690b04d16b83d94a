# What `outfall land` does, as a topology file.
name: bench
spouts:
  logs: {type: kafka, brokers: "${brokers}", topics: ["${topic}"]}
bolts:
  lake: {type: files, input: logs, url: "${url}", user: "${user}"}
