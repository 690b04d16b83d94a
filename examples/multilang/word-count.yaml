# pip install pystorm
# outfall run examples/multilang/word-count.yaml --set source=./logs --set dest=./counts
name: word-count
spouts:
  logs: {type: files, url: "${source}"}
bolts:
  split: {type: shell, input: logs, command: [python3, split.py], output: [word]}
  count:
    type: count
    input: {from: split, grouping: fields, fields: [word]}
    by: [word]
  lake: {type: files, input: count, url: "${dest}"}
