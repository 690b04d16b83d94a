# Lands the events that succeeded, by country.
name: bench
spouts:
  events: {type: kafka, brokers: "${brokers}", topics: ["${topic}"], parse: json}
bolts:
  successes: {type: filter, input: events, where: {field: status, lt: 400}}
  lake: {type: files, input: successes, url: "${url}", user: "${user}", partition: "country={country}"}
