name: ten-per-file
spouts:
  words: {type: random, count: 95}
bolts:
  lake:
    type: files
    input: {from: words, grouping: global}
    parallelism: 5
    url: ${dest}
    format: {type: delimited, delimiter: " "}
    file_name: "{sequence}.txt"
    sync: {records: 1000}
    rotate: {records: 10}
    on_rotate: [log]
